// Marks: kept in the browser's storage, which every tab of this page shares.

import { classNames, content, items } from "./content.js";
import { duplicatesOf, labelNameOf } from "./items.js";
import { baseName } from "./text.js";

/** @import { Item, Mark } from "./page.d.ts" */

const STORAGE_KEY = `prob-psenn marks ${content.formatVersion} ${content.id}`;

let storageWorks = true;

/**
 * By `markId`, all that any tab has said of one thing, the latest last. So each tab can undo its
 * own step, whatever the others have done since.
 * @type {Map<string, {step: string, mark: Mark}[]>}
 */
let histories = new Map();

/**
 * This tab's steps, the latest last.
 * @type {{id: string, step: string, text: string, item?: Item}[]}
 */
const undoSteps = [];

/** Those that the model trained with, by `markId`. */
const earlierMarks = new Map(content.corrections.map((mark) => [markId(mark), mark]));

/** What the user is told in place of the last step, such as why nothing was marked. */
let notice = "";

/** @type {(() => void)[]} */
const listeners = [];

export function canStoreMarks() {
  return storageWorks;
}

export function loadMarks() {
  try {
    if (storageWorks) histories = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]"));
  } catch {
    storageWorks = false;
  }
}

function saveMarks() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...histories]));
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
 * @param {{file: string, split: string, box: string, id?: string}} mark
 */
export function markId({ file, split, box, id }) {
  return id ?? (box ? `${box} ${file}` : `${split}/${file}`);
}

/** The latest word on one thing, from this browser or an earlier round. @param {string} id */
export function latestMark(id) {
  const mark = histories.get(id)?.at(-1)?.mark ?? earlierMarks.get(id);
  return mark?.action === "withdraw" ? undefined : mark;
}

/** An earlier round's new label is the item's label by now, and no mark. @param {Item} item */
export function markOf(item) {
  const id = markId({ file: item.name, split: item.split, box: "" });
  const mark = latestMark(id);
  return mark === earlierMarks.get(id) && mark?.action === "relabel" ? undefined : mark;
}

/** All that the download holds, the earlier rounds' first. */
export function allMarks() {
  const ids = new Set([...earlierMarks.keys(), ...histories.keys()]);
  return [...ids].map(latestMark).filter((mark) => mark !== undefined);
}

/** @param {Mark} mark */
export function isEarlier(mark) {
  return earlierMarks.get(markId(mark)) === mark;
}

/** Tells the user something that changes no mark. @param {string} text */
export function say(text) {
  notice = text;
  notifyListeners();
}

/**
 * Sets a mark in a way that can be undone.
 * @param {Mark} mark @param {string} text says what was done @param {Item} [item] that it is on
 */
export function setMark(mark, text, item) {
  loadMarks();
  const id = markId(mark);
  const step = `${Date.now()} ${Math.random()}`;
  histories.set(id, [...(histories.get(id) ?? []), { step, mark }]);
  undoSteps.push({ id, step, text, item });
  saveMarks();
  say("");
}

/** @param {Mark} mark @param {Item} [item] that it is on */
export function withdraw(mark, item) {
  setMark({ ...mark, action: "withdraw" }, `${baseName(mark.file)}: mark taken back`, item);
}

/** Returns the item whose mark it has undone, if any. */
export function undo() {
  const last = undoSteps.pop();
  if (!last) return undefined;
  loadMarks();
  const history = histories.get(last.id) ?? [];
  histories.set(
    last.id,
    history.filter(({ step }) => step !== last.step),
  );
  if (last.item && markOf(last.item)?.action === "drop" && isLastCopy(last.item)) {
    histories.set(last.id, history);
    say(lastCopyNotice(last.item));
    return undefined;
  }
  saveMarks();
  say(`Undone. ${last.text}`);
  return last.item;
}

export function canUndo() {
  return undoSteps.length > 0;
}

/** What was marked last, or why it was not. */
export function lastMarkMessage() {
  return notice || undoSteps.at(-1)?.text;
}

/** @param {Item} item */
function isLastCopy(item) {
  const others = duplicatesOf(item);
  return others.length > 0 && others.every((index) => markOf(items[index])?.action === "drop");
}

/** @param {Item} item */
function lastCopyNotice(item) {
  return `${baseName(item.name)} is the last of its copies, so it stays.`;
}

/**
 * Returns whether it made the mark.
 * @param {Item} item @param {Mark["action"]} action @param {number} [newClass] to relabel it as
 */
export function markItem(item, action, newClass) {
  loadMarks();
  if (action === "drop" && isLastCopy(item)) {
    say(lastCopyNotice(item));
    return false;
  }
  const was = labelNameOf(item);
  const label = action === "drop" ? "" : newClass === undefined ? was : classNames[newClass];
  const mark = { file: item.name, split: item.split, action, label, box: "", was };
  setMark(mark, `${baseName(item.name)}: ${describeMark(mark)}`, item);
  return true;
}

/** @param {Mark} mark */
export function describeMark({ action, label, was }) {
  if (action === "relabel") return `${was} → ${label}`;
  if (action === "ignore") return "a box to ignore";
  if (action === "region") return "a box to look at";
  return action === "drop" ? "dropped" : `kept as ${label}`;
}
