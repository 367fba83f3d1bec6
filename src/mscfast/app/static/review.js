// The contact sheet. A decision shows once the server has saved it.

import { byId, complain, post, tell } from "./shared.js";

const PER_SHEET = 60;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const { cards, decisions } = await post("state").then((answer) => answer.json(), (error) => {
  complain(error);
  throw error;
});
cards.forEach((card, place) => Object.assign(card, { place, decision: decisions[place] ?? "" }));

const reasonsOf = (card) => (card.reasons ? card.reasons.split("; ") : []);
const views = new Map([
  ["Flagged", (card) => card.flagged],
  ["Not flagged", (card) => !card.flagged],
  ["Flagged and undecided", (card) => card.flagged && !card.decision],
  ...[...new Set(cards.flatMap(reasonsOf))].sort().map((reason) => [
    `Flagged: ${reason.replace("_", " ")}`,
    (card) => reasonsOf(card).includes(reason),
  ]),
  ["Kept", (card) => card.decision === "keep"],
  ["Dropped", (card) => card.decision === "drop"],
  ["All", () => true],
]);
const orders = {
  doubtful: (a, b) => a.margin - b.margin,
  sure: (a, b) => b.margin - a.margin,
  name: (a, b) => a.place - b.place,
};

const sheet = byId("sheet");
const history = [];
let shown = [];
let current = 0;
let first = -1; // the position in `shown` at which the sheet begins
let saving = Promise.resolve();

function figureOf(card, query = "") {
  const figure = byId("card").content.firstElementChild.cloneNode(true);
  const original = cards[card.original];
  for (const one of original ? [card, original] : [card]) {
    const image = Object.assign(new Image(), { loading: "lazy", alt: one.image, title: one.caption });
    image.src = `pictures/${one.place}${query}`;
    figure.querySelector(".images").append(image);
  }
  const copy = original && `${card.size}, left; ${original.image}, ${original.size}, right`;
  const why = [card.reasons.replaceAll("_", " "), card.seen && `seen: ${card.seen}`, copy, card.error, query && card.caption];
  figure.querySelector(".name").textContent = card.image;
  figure.querySelector(".why").textContent = why.filter(Boolean).join(" · ");
  Object.assign(figure.dataset, { place: card.place, decision: card.decision });
  return figure;
}

function showDecisions() {
  for (const figure of document.querySelectorAll("figure")) {
    figure.dataset.decision = cards[figure.dataset.place].decision;
  }
  const count = (view) => cards.filter(views.get(view)).length.toLocaleString("en");
  for (const option of byId("show").options) option.text = `${option.value} (${count(option.value)})`;
  byId("tally").textContent =
    `${count("Kept")} kept, ${count("Dropped")} dropped, ${count("Flagged and undecided")} flagged and undecided`;
}

function select(position) {
  current = Math.max(0, Math.min(position, shown.length - 1));
  if (first !== current - (current % PER_SHEET)) {
    first = current - (current % PER_SHEET);
    sheet.replaceChildren(...shown.slice(first, first + PER_SHEET).map((card) => figureOf(card)));
    if (!shown.length) sheet.textContent = "There are no such pictures.";
    byId("page").textContent = `Sheet ${first / PER_SHEET + 1} of ${Math.ceil(shown.length / PER_SHEET) || 1}`;
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PER_SHEET >= shown.length;
  }
  for (const [place, figure] of [...sheet.children].entries()) {
    figure.ariaSelected = first + place === current;
    figure.tabIndex = first + place === current ? 0 : -1;
  }
  sheet.children[current - first]?.focus();
  sheet.children[current - first]?.scrollIntoView({ block: "nearest" });
  if (byId("large").open) byId("large").replaceChildren(figureOf(shown[current], "?large"));
}

function showView() {
  shown = cards.filter(views.get(byId("show").value)).sort(orders[byId("order").value]);
  first = -1;
  select(shown.findIndex((card) => !card.decision));
}

// Requests go one after another, so that quick keys are saved in their order.
function inTurn(action) {
  saving = saving.then(action).catch((error) => complain(new Error(`Not saved. ${error.message}`)));
}

async function save(pairs) {
  await post("decide", JSON.stringify(pairs));
  for (const [place, decision] of pairs) cards[place].decision = decision;
  showDecisions();
  tell("");
}

function decide(chosen, decision, onlyUndecided = false) {
  inTurn(async () => {
    const changed = chosen.filter((card) => !(onlyUndecided && card.decision));
    const before = changed.map((card) => [card.place, card.decision]);
    await save(changed.map((card) => [card.place, decision]));
    if (before.length) history.push(before);
  });
}

function undo() {
  inTurn(async () => {
    if (!history.length) return;
    await save(history.at(-1));
    const position = shown.indexOf(cards[history.pop()[0][0]]);
    if (position >= 0) select(position);
  });
}

function toggleLarge() {
  if (byId("large").open) byId("large").close();
  else byId("large").showModal();
  select(current);
}

addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isControl = event.target.matches("select") || (key === " " && event.target.matches("footer button"));
  if (isControl || event.ctrlKey || event.metaKey || event.altKey || !shown.length) return;
  if (key in MOVES) {
    const columns = getComputedStyle(sheet).gridTemplateColumns.split(" ").length;
    select(current + MOVES[key][0] + MOVES[key][1] * columns);
  } else if (key === "k" || key === "d") {
    decide([shown[current]], key === "k" ? "keep" : "drop");
    select(current + 1);
  } else if (key === "u") undo();
  else if (key === " ") toggleLarge();
  else return;
  event.preventDefault();
});

addEventListener("click", ({ target }) => {
  const card = cards[target.closest("figure")?.dataset.place];
  if (!card) return;
  select(shown.indexOf(card));
  if (target.matches("button")) decide([card], target.value);
  else if (target.matches("img")) toggleLarge();
});

byId("show").append(...[...views.keys()].map((view) => new Option(view, view)));
byId("show").onchange = byId("order").onchange = showView;
byId("previous").onclick = () => select(first - PER_SHEET);
byId("next").onclick = () => select(first + PER_SHEET);
for (const decision of ["keep", "drop"]) {
  byId(`${decision}-rest`).onclick = () => decide(shown.slice(first, first + PER_SHEET), decision, true);
}
showDecisions();
showView();
