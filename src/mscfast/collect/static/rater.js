// The rater's way through a study. The server says where they are; this page keeps only their token.

import { ask, load, loadAtLast, onTrouble, sleep } from "./connection.js";
import { button, byId, element, filled } from "./elements.js";
import { askQuestions, typedCharacter } from "./questions.js";

const BUSY_WAIT_MS = 20_000;
const BACK = Symbol("back");

const address = new URL(location);
const pictures = new Map();
const nextFrame = () => new Promise(requestAnimationFrame);
let study, texts, token;
let onKey = () => {};

// Where storage is forbidden, the token lasts as long as the tab's history does.
function findToken() {
  const slot = `mscfast ${study.name} ${address.searchParams.get(study.platform_parameters[0]) ?? ""}`;
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(16)), byte => byte.toString(16).padStart(2, "0"));
  const isNew = address.searchParams.has("new");
  let found = (isNew ? null : history.state?.token) ?? digits.join("");
  try {
    if (!isNew) found = localStorage.getItem(slot) ?? found;
    localStorage.setItem(slot, found);
  } catch {}
  address.searchParams.delete("new");
  history.replaceState({ token: found }, "", address);
  return found;
}

function showSheet(heading, text, ...actions) {
  onKey = () => {};
  byId("trial").hidden = true;
  byId("stage").replaceChildren();
  byId("sheet").hidden = false;
  byId("heading").textContent = heading;
  const paragraphs = text.trim().split(/\n\s*\n/);
  byId("paragraphs").replaceChildren(...paragraphs.map(one => element("p", { dir: "auto" }, one)));
  byId("actions").replaceChildren(...actions);
  byId("heading").focus();
}

function readAndStart(heading, ...paragraphs) {
  return new Promise(start => {
    const hint = element("small", { dir: "auto" }, texts.start_hint);
    showSheet(heading, paragraphs.join("\n\n"), button(texts.start, start, { class: "main" }), hint);
    onKey = event => (event.key === "Enter" || event.key === " " || typedCharacter(event)) && start();
  });
}

async function join() {
  await new Promise(agree => showSheet(texts.title, study.consent, button(texts.agree, agree, { class: "main" })));
  const ids = {};
  for (const name of study.platform_parameters) ids[name] = (address.searchParams.get(name) ?? "").slice(0, 200);
  for (;;) {
    const state = await ask("join", { token, ids });
    if (state.status !== "busy") return state;
    showSheet(texts.title, texts.busy);
    await sleep(BUSY_WAIT_MS);
  }
}

const isPicture = trial => trial?.expected === null;

function loadAhead(state) {
  for (const key of pictures.keys()) if (!(key.slice(state.pictures.length) in state.trials)) pictures.delete(key);
  for (const position of [state.position, state.position + 1]) {
    const key = state.pictures + position;
    if (isPicture(state.trials[position]) && !pictures.has(key)) pictures.set(key, load(key));
  }
}

// Gives what goes on the stage, or null if the rater has moved on in another tab.
async function stimulus(state, position) {
  const { expected } = state.trials[position];
  if (expected !== null) {
    const [asked] = study.questions;
    const label = (expected === asked.low ? asked.low_label : asked.high_label) || expected;
    const text = asked.slider ? filled(texts.check_slider, { value: label }) : filled(texts.check_scale, { value: expected });
    return element("p", { dir: "auto", role: "alert" }, text);
  }
  const key = state.pictures + position;
  const stillHere = async () => (await ask("resume", { token })).position === state.position;
  const picture = (await (pictures.get(key) ?? load(key))) ?? (await loadAtLast(key, stillHere));
  pictures.set(key, picture);
  if (picture) Object.assign(picture, { alt: texts.picture, draggable: false, hidden: false });
  return picture;
}

// Shows a trial, and gives BACK or the answer to send.
async function runTrial(state, position, shown) {
  const trial = state.trials[position];
  const questions = isPicture(trial) ? study.questions : study.questions.slice(0, 1);
  const [panel, back] = [byId("questions"), byId("back")];
  let end;
  const ended = new Promise(resolve => (end = resolve));
  const asking = askQuestions(panel, questions, trial.values, texts, end);
  const count = filled(texts.progress, { number: position + 1, total: state.length });
  byId("count").textContent = trial.training ? `${texts.training} · ${count}` : count;
  Object.assign(byId("bar"), { max: state.length, value: position });
  back.disabled = position === 0 || position < state.position;
  back.onclick = () => end(BACK);
  byId("sheet").hidden = true;
  byId("trial").hidden = false;
  byId("trial").classList.toggle("many", study.questions.length > 1);

  await nextFrame(); // which a hidden tab does not get, so the clock starts when the picture can be seen
  byId("stage").replaceChildren(shown);
  const onset = performance.now();
  const size = isPicture(trial) ? shown.getBoundingClientRect() : { width: 0, height: 0 };
  const open = () => {
    panel.inert = false;
    asking.focus();
    onKey = event => (event.key === "Backspace" ? back.click() : asking.onKey(event));
  };
  const timers = [];
  if (isPicture(trial) && study.viewing_seconds) {
    timers.push(setTimeout(() => (shown.hidden = true), 1000 * study.viewing_seconds));
  }
  if (isPicture(trial) && study.least_viewing_seconds) timers.push(setTimeout(open, 1000 * study.least_viewing_seconds));
  else open();

  const values = await ended;
  const rt = Math.round(10 * (performance.now() - onset)) / 10;
  timers.forEach(clearTimeout);
  onKey = () => {};
  panel.inert = true;
  byId("stage").replaceChildren();
  if (values === BACK) return BACK;
  const corrections = trial.corrections === null ? 0 : trial.corrections + 1;
  const screen = { shown_width: Math.round(size.width), shown_height: Math.round(size.height) };
  return { token, position, values, corrections, rt, pixel_ratio: devicePixelRatio, ...screen };
}

// Resolves only if the rater steps back from the last screen.
function thank(state) {
  return new Promise(back => {
    const link = element("a", { class: "main", href: state.completion, dir: "auto" }, texts.complete);
    const text = `${texts.saved}\n\n${filled(texts.code, state)}`;
    showSheet(texts.thanks, text, ...(state.completion ? [link] : []), button(texts.back, back));
    onKey = event => event.key === "Backspace" && back();
  });
}

async function introduce(state) {
  const trial = state.trials[state.position];
  if (state.position === 0) {
    const question = study.questions.length === 1 ? [study.questions[0].text] : [];
    const practice = trial.training ? [texts.training_first] : [];
    await readAndStart(texts.instructions, ...question, study.instructions, ...practice, filled(texts.code, state));
  } else if (!trial.training && state.trials[state.position - 1].training) {
    await readAndStart(texts.title, texts.training_over);
  }
}

// Takes a rater one trial further, and gives their new state.
async function step(state) {
  loadAhead(state);
  await (state.status === "finished" ? thank(state) : introduce(state));
  for (let position = Math.min(state.position, state.length - 1); ; position--) {
    const shown = await stimulus(state, position);
    if (!shown) return ask("resume", { token });
    const answer = await runTrial(state, position, shown);
    const pause = sleep(1000 * study.pause_seconds);
    const after = answer === BACK ? null : await ask("answer", answer);
    if (after?.trials) loadAhead(after);
    await pause;
    if (after) return after;
  }
}

async function main() {
  study = await ask("study");
  texts = study.texts;
  token = findToken();
  document.title = texts.title;
  document.documentElement.lang = study.language;
  byId("back").textContent = texts.back;
  byId("questions").inert = true;
  onTrouble(troubled => (byId("offline").textContent = troubled ? texts.offline : ""));
  addEventListener("keydown", event => event.repeat || onKey(event));

  let state = await ask("resume", { token });
  while (state.status === "new" || state.trials) state = await (state.trials ? step(state) : join());
  showSheet(texts.title, texts[state.status]);
}

main();
