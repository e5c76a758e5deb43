// Questions about an item: an image, with what the model says of it.

import { chosenRateIndex } from "./choices.js";
import { classNames, items } from "./content.js";

/** @import { Item } from "./page.d.ts" */

/** The indices of some items. @param {(item: Item) => boolean} isWanted */
export function indicesWhere(isWanted) {
  return [...items.keys()].filter((index) => isWanted(items[index]));
}

/** The model's likeliest class. @param {Item} item */
export function answerOf(item) {
  const [classIndex, probability] = item.top[0];
  return { classIndex, probability };
}

/** What a model that never saw the image makes of its label. @param {Item} item */
export function secondOpinionOf(item) {
  const [suggestedClass, suspicion, chanceWrong] = item.doubt ?? [0, 0, 0];
  return { suggestedClass, suspicion, chanceWrong };
}

/** @param {Item} item */
export function labelNameOf(item) {
  return item.kind ?? classNames[item.label ?? 0];
}

/** The indices of its other copies. @param {Item} item */
export function duplicatesOf(item) {
  if (item.group === undefined) return [];
  return indicesWhere((other) => other !== item && other.group === item.group);
}

/** At the chosen error rate. @param {Item} item */
export function isSetAside(item) {
  return item.answeredFrom > chosenRateIndex();
}

/** Why it is set aside, if it is. @param {Item} item */
export function reasonOf(item) {
  return item.novel ?? "too doubtful";
}

/** Whether a model that never saw it gives another class. @param {Item} item */
export function isDisputed(item) {
  return secondOpinionOf(item).suspicion > 0.5;
}

/** Whether its label is then likelier to be wrong than that model. @param {Item} item */
export function isSuspect(item) {
  return isDisputed(item) && secondOpinionOf(item).chanceWrong > 0.5;
}

/** @param {Item} item */
export function isWrong(item) {
  return item.label !== null && item.label !== answerOf(item).classIndex;
}
