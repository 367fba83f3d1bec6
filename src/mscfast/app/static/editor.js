// The Uglifier's view. The recipe is the only state that matters: the server draws and measures from it.

import { byId, complain, figure, post, tell } from "./shared.js";

const form = byId("settings");
const picker = byId("picture");
const defaults = JSON.parse(byId("edit-view").dataset.defaults);
const editor = byId("editor");
const names = [...picker.options].map((option) => option.text);
const sessions = new Map();
const savedEdits = JSON.parse(byId("edit-view").dataset.saved); // all in the output folder, oldest first
let session; // of the picture in view

// Each picture has a seed of its own, so that a set's edits do not all share one pattern of noise.
const untouched = (index) => ({ ...defaults, seed: index });
const ownEdits = () => savedEdits.filter(({ recipe }) => recipe.editor === editor.value.trim());
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const ask = ({ index }, action, recipe) => post(`pictures/${index}/${action}`, JSON.stringify(recipe));

// Returns a function that runs `task` now or, if it is running, once more afterwards. Requests never pile up.
function latest(task, region) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    region.ariaBusy = running = true;
    while (wanted) {
      wanted = false;
      await task(session).catch(complain);
    }
    region.ariaBusy = running = false;
  };
}

async function draw(canvas, asked, recipe) {
  const answer = await ask(asked, "preview", recipe);
  const rgb = new Uint8Array(await answer.arrayBuffer());
  if (asked !== session) return;
  const width = Number(answer.headers.get("X-Width"));
  const picture = new ImageData(width, rgb.length / 3 / width);
  const rgba = picture.data;
  for (let from = 0, to = 0; from < rgb.length; from += 3, to += 4) {
    rgba[to] = rgb[from];
    rgba[to + 1] = rgb[from + 1];
    rgba[to + 2] = rgb[from + 2];
    rgba[to + 3] = 255;
  }
  if (canvas.width !== width || canvas.height !== picture.height) [canvas.width, canvas.height] = [width, picture.height];
  canvas.getContext("2d").putImageData(picture, 0, 0);
}

// A crop that is not enlarged is shown as much smaller as it will be.
function showToScale({ crop_width, crop_height, keep_size }) {
  const { clientWidth, clientHeight, width, height, style } = byId("preview");
  const fit = (across, down) => Math.min((clientWidth * across) / width, (clientHeight * down) / height);
  style.scale = keep_size ? "" : fit(crop_width, crop_height) / fit(1, 1);
}

const refreshPreview = latest(async (asked) => {
  if (!byId("original").width) await draw(byId("original"), asked, defaults);
  await draw(byId("preview"), asked, asked.recipe);
  showToScale(asked.recipe);
  if (byId("properties")) refreshProperties();
}, byId("preview"));

const refreshProperties = latest(async (asked) => {
  const measured = async (recipe) => (await ask(asked, "properties", recipe)).json();
  asked.original ??= await measured(defaults);
  const edited = same(asked.recipe, untouched(asked.index)) ? asked.original : await measured(asked.recipe);
  if (asked === session) showProperties(asked.original, edited);
}, byId("properties"));

function showProperties(original, edited) {
  if (!byId("properties")) return;
  for (const [place, { cells }] of byId("properties").querySelectorAll("tbody tr").entries()) {
    const [before, after] = [original, edited].map((one) => one?.values[place] ?? null);
    [cells[1].textContent, cells[2].textContent] = [figure(before), figure(after)];
    const moved = before !== null && after !== null && figure(before) !== figure(after);
    cells[2].classList.toggle("up", moved && after > before);
    cells[2].classList.toggle("down", moved && after < before);
  }
  byId("notes").textContent = edited?.notes ?? "";
}

function show() {
  const { recipe, history } = session;
  if (recipe.palette && ![...byId("palette").options].some(({ value }) => value === recipe.palette)) {
    byId("palette").add(new Option("a saved one", recipe.palette));
  }
  for (const control of form.querySelectorAll("[name]")) {
    const value = recipe[control.name];
    if (control.name === "disable") control.checked = value.includes(control.value);
    else if (control.type === "checkbox") control.checked = value;
    else control.value = value ?? "";
  }
  for (const field of form.querySelectorAll("[data-for]")) {
    const value = recipe[field.dataset.for];
    field.value = Number(value.toFixed(2)) === value ? value.toFixed(2) : value;
    field.classList.toggle("changed", value !== defaults[field.dataset.for]);
  }
  byId("undo").ariaDisabled = !history.length;
  refreshPreview();
}

function valueOf(control) {
  if (control.name === "disable") return new FormData(form).getAll("disable").join("");
  if (control.type === "checkbox") return control.checked;
  return control.type === "range" ? control.valueAsNumber : control.value || null;
}

// One drag of a slider, or one run of key presses on it, is one step to undo.
let moving = null;

function change(settings, slider = null) {
  const recipe = { ...session.recipe, ...settings };
  if (recipe.keep_size) {
    const share = settings.crop_width ?? settings.crop_height ?? Math.min(recipe.crop_width, recipe.crop_height);
    recipe.crop_width = recipe.crop_height = share; // so that enlarging distorts nothing
  }
  if (same(recipe, session.recipe)) return;
  if (!slider || slider !== moving) session.history.push(session.recipe);
  moving = slider;
  session.recipe = recipe;
  tell("");
  show();
}

function undo() {
  moving = null;
  session.recipe = session.history.pop() ?? session.recipe;
  show();
}

// A picture keeps its settings while another is in view. It starts from this editor's last saved edit.
function open(position) {
  const index = (position + picker.length) % picker.length;
  if (!sessions.has(index)) {
    const saved = ownEdits().findLast((edit) => edit.index === index);
    sessions.set(index, { index, recipe: saved?.recipe ?? untouched(index), history: [] });
  }
  session = sessions.get(index);
  picker.selectedIndex = index;
  moving = null;
  byId("original").width = byId("preview").width = 0;
  showProperties();
  tell(`Picture ${index + 1} of ${picker.length}`);
  show();
}

function markDone() {
  const done = new Map();
  for (const { index, category } of ownEdits()) done.set(index, new Set(done.get(index)).add(category));
  for (const [index, name] of names.entries()) {
    picker.options[index].text = done.has(index) ? `${name} ✓ ${[...done.get(index)].sort().join(", ")}` : name;
  }
  byId("done").textContent = `${done.size} of ${names.length} done`;
}

function resume() {
  const done = new Set(ownEdits().map(({ index }) => index));
  sessions.clear();
  open(Math.max(0, names.findIndex((_, index) => !done.has(index))));
}

async function save(category) {
  const { index } = session;
  const recipe = { ...session.recipe, editor: editor.value.trim() };
  tell("Saving…");
  const path = await (await ask({ index }, `save/${category}`, recipe)).text();
  savedEdits.push({ index, category, recipe });
  markDone();
  tell(`Saved ${path}`);
}

async function takePalette(file) {
  const palette = await (await post("palette", file)).text();
  byId("palette").add(new Option(file.name, palette));
  change({ palette });
}

form.oninput = ({ target }) => {
  if (target.name) change({ [target.name]: valueOf(target) }, target.type === "range" ? target : null);
};
form.onchange = ({ target }) => {
  if (!target.dataset.for) return;
  if (target.value !== "" && target.checkValidity()) return change({ [target.dataset.for]: target.valueAsNumber });
  show();
  tell(`Type a number from ${target.min} to ${target.max}.`, true);
};
form.onpointerdown = () => (moving = null);
form.ondblclick = ({ target }) => {
  if (target.type === "range") change({ [target.name]: defaults[target.name] });
};
byId("reseed").onclick = () => change({ seed: crypto.getRandomValues(new Uint32Array(1))[0] });
byId("choose-palette").onclick = () => byId("palette-file").click();
byId("palette-file").onchange = ({ target }) => {
  if (target.files.length) takePalette(target.files[0]).catch(complain);
  target.value = "";
};
byId("undo").onclick = undo;
byId("reset").onclick = () => change(untouched(session.index));
byId("next").onclick = () => open(session.index + 1);
byId("previous").onclick = () => open(session.index - 1);
editor.onchange = () => {
  sessionStorage.setItem("editor", editor.value);
  markDone();
  // The next person starts afresh, but one who only now gives a name keeps the edit in hand.
  if (named) resume();
  named = editor.value.trim() !== "";
};
picker.onchange = () => open(picker.selectedIndex);
for (const button of document.querySelectorAll("[data-category]")) button.onclick = () => save(button.dataset.category).catch(complain);

addEventListener("keydown", (event) => {
  if (byId("edit-view").hidden || event.altKey || event.shiftKey) return;
  if (event.target.matches("#editor, [data-for]")) return;
  const plain = event.target.tagName === "SELECT" ? {} : { n: "next", p: "previous" };
  const button = (event.ctrlKey || event.metaKey ? { z: "undo" } : plain)[event.key];
  if (!button) return;
  event.preventDefault();
  byId(button).click();
});

editor.value ||= sessionStorage.getItem("editor") ?? "";
let named = editor.value.trim() !== "";
markDone();
resume();
