// Marks: kept in the browser's storage, which every tab of this page shares.

const STORAGE_KEY = `prob-psenn marks ${content.formatVersion} ${content.id}`;

let storageWorks = true;

/** @type {Map<string, Mark>} */
let marks = new Map();

/** What Undo would put back, the latest last. @type {{key: string, before?: Mark, text: string}[]} */
const undoable = [];

/** Why the last attempt marked nothing. */
let refusal = "";

function readMarks() {
  try {
    if (storageWorks) marks = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]"));
  } catch {
    storageWorks = false;
  }
}

/** @param {{file: string, split: string, box: string}} mark */
function keyOf({ file, split, box }) {
  return box ? `${box} ${file}` : `${split}/${file}`;
}

/** @param {Item} item */
function markOf(item) {
  return marks.get(keyOf({ file: item.name, split: item.split, box: "" }));
}

/** The marks that change something. */
function changes() {
  return [...marks.values()].filter((mark) => mark.action !== "keep");
}

/** @param {string} key @param {Mark | undefined} mark */
function store(key, mark) {
  readMarks();
  if (mark) marks.set(key, mark);
  else marks.delete(key);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...marks]));
  } catch {
    storageWorks = false;
  }
  refusal = "";
  redraw();
}

function redraw() {
  renderView();
  renderDetail();
}

/** @param {string} key @param {Mark | undefined} mark @param {string} text */
function setMark(key, mark, text) {
  readMarks();
  undoable.push({ key, before: marks.get(key), text });
  store(key, mark);
}

function undo() {
  const last = undoable.pop();
  if (last) store(last.key, last.before);
}

/** Returns whether it did. @param {Item} item @param {Mark["action"]} action @param {number} label */
function markImage(item, action, label = -1) {
  readMarks();
  const twins = twinsOf(item).map((index) => markOf(items[index])?.action);
  if (action === "drop" && twins.length > 0 && twins.every((other) => other === "drop")) {
    refusal = `${baseName(item.name)} is the last of its copies, so it stays.`;
    redraw();
    return false;
  }
  const mark = { file: item.name, split: item.split, action, label: classes[label] ?? "", box: "" };
  setMark(keyOf(mark), mark, `${baseName(item.name)}: ${markText(item, mark)}`);
  return true;
}

/** @param {Item} item @param {Mark} mark */
function markText(item, mark) {
  const own = classes[item.label ?? 0];
  if (mark.action === "relabel") return `${own} → ${mark.label}`;
  return mark.action === "drop" ? "dropped" : `kept as ${own}`;
}

/** What was marked last, and the button that undoes it. @param {string} id */
function lastMark(id) {
  const last = undoable.at(-1);
  const text = refusal || last?.text;
  return text && [h("span", {}, text), last && button(id, "Undo (U)", undo)];
}

readMarks();

addEventListener("storage", () => {
  readMarks();
  redraw();
});
