// Marks: kept in the browser's storage, which every tab of this page shares.

import { classNames, content, items } from "./content.js";
import { duplicatesOf, labelNameOf } from "./items.js";
import { baseName } from "./text.js";

/** @import { Item, Mark } from "./page.d.ts" */

const STORAGE_KEY = `prob-psenn marks ${content.formatVersion} ${content.id}`;

let storageWorks = true;

/** By `markId`. @type {Map<string, Mark>} */
let marks = new Map();

/**
 * What Undo would put back, the latest last. @type {{id: string, before?: Mark, text: string}[]}
 */
const undoSteps = [];

/** Why the last attempt marked nothing. */
let refusal = "";

/** @type {(() => void)[]} */
const listeners = [];

export function canStoreMarks() {
  return storageWorks;
}

export function loadMarks() {
  try {
    if (storageWorks) marks = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]"));
  } catch {
    storageWorks = false;
  }
}

function saveMarks() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...marks]));
  } catch {
    storageWorks = false;
  }
}

/** @param {() => void} listener is called when this tab changes a mark, or refuses to */
export function onMarksChange(listener) {
  listeners.push(listener);
}

function notifyListeners() {
  for (const listener of listeners) listener();
}

/**
 * The same for all marks on one image, or on one box.
 * @param {{file: string, split: string, box: string}} mark
 */
export function markId({ file, split, box }) {
  return box ? `${box} ${file}` : `${split}/${file}`;
}

/** @param {string} id */
export function hasMark(id) {
  return marks.has(id);
}

/** @param {Item} item */
export function markOf(item) {
  return marks.get(markId({ file: item.name, split: item.split, box: "" }));
}

/** Whether it changes the dataset. @param {Mark | undefined} mark */
export function isCorrection(mark) {
  return mark !== undefined && mark.action !== "keep";
}

/** Those that were marked in this browser. */
export function newCorrections() {
  return [...marks.values()].filter(isCorrection);
}

/** @param {string} id @param {Mark | undefined} mark */
function replaceMark(id, mark) {
  loadMarks();
  if (mark) marks.set(id, mark);
  else marks.delete(id);
  saveMarks();
  refusal = "";
  notifyListeners();
}

/**
 * Sets a mark, or removes it, in a way that can be undone.
 * @param {string} id @param {Mark | undefined} mark @param {string} text says what was done
 */
export function setMark(id, mark, text) {
  loadMarks();
  undoSteps.push({ id, before: marks.get(id), text });
  replaceMark(id, mark);
}

export function undo() {
  const step = undoSteps.pop();
  if (step) replaceMark(step.id, step.before);
}

export function canUndo() {
  return undoSteps.length > 0;
}

/** What was marked last, or why it was not. */
export function lastMarkMessage() {
  return refusal || undoSteps.at(-1)?.text;
}

/** @param {Item} item */
function isLastCopy(item) {
  const others = duplicatesOf(item);
  return others.length > 0 && others.every((index) => markOf(items[index])?.action === "drop");
}

/**
 * Returns whether it made the mark.
 * @param {Item} item @param {Mark["action"]} action @param {number} [newClass] to relabel it as
 */
export function markItem(item, action, newClass) {
  loadMarks();
  if (action === "drop" && isLastCopy(item)) {
    refusal = `${baseName(item.name)} is the last of its copies, so it stays.`;
    notifyListeners();
    return false;
  }
  const label = newClass === undefined ? "" : classNames[newClass];
  const mark = { file: item.name, split: item.split, action, label, box: "" };
  setMark(markId(mark), mark, `${baseName(item.name)}: ${describeMark(item, mark)}`);
  return true;
}

/** @param {Item} item @param {Mark} mark */
export function describeMark(item, mark) {
  if (mark.action === "relabel") return `${labelNameOf(item)} → ${mark.label}`;
  return mark.action === "drop" ? "dropped" : `kept as ${labelNameOf(item)}`;
}
