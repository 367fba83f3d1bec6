// The view that measures dropped pictures.

import { byId, figure, post, tell } from "./shared.js";

const table = byId("measured");
const lines = [JSON.parse(byId("measure-view").dataset.header)];
const names = new Set();
let queue = Promise.resolve();
let failures = 0;

// A dropped file comes without its folder, so two may have one name.
function distinct(name) {
  let free = name;
  for (let copy = 2; names.has(free); copy++) free = `${copy}/${name}`;
  names.add(free);
  return free;
}

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function addColumn(file, name, { values, notes, error }) {
  const head = element("th", { className: "number", scope: "col" });
  if (!error) {
    const thumbnail = element("img", { src: URL.createObjectURL(file), alt: "", loading: "lazy" });
    thumbnail.onerror = () => thumbnail.remove(); // browsers show no TIFF
    head.append(thumbnail);
  }
  head.append(name);
  if (error || notes) head.append(element("p", { className: "hint", textContent: error || notes }));
  table.tHead.rows[0].append(head);
  for (const [place, row] of [...table.tBodies[0].rows].entries()) {
    row.append(element("td", { className: "number", textContent: figure(values[place] ?? null) }));
  }
}

async function measure(file) {
  const name = distinct(file.name);
  tell(`Measuring ${name}…`);
  const result = await post(`measure/${encodeURIComponent(name)}`, file).then(
    (response) => response.json(),
    (error) => ({ values: [], error: error.message }),
  );
  addColumn(file, name, result);
  if (result.line) lines.push(result.line);
  if (result.error) failures++;
  byId("download").disabled = lines.length === 1;
  tell(`Measured ${names.size - failures} of ${names.size}.`, failures > 0);
}

function enqueue(files) {
  for (const file of files) queue = queue.then(() => measure(file));
}

byId("choose-pictures").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => {
  enqueue(target.files);
  target.value = "";
};

// The whole window takes drops: left to itself, the browser would open the file in place of the page.
addEventListener("dragover", (event) => {
  event.preventDefault();
  byId("drop").classList.add("over");
});
addEventListener("dragleave", () => byId("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  byId("drop").classList.remove("over");
  if (event.dataTransfer.files.length) location.hash = "#measure";
  enqueue(event.dataTransfer.files);
});

byId("download").onclick = async () => {
  await queue;
  element("a", { href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })), download: "qips.csv" }).click();
};
