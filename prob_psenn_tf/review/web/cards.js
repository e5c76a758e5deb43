// A card shows an item in a list, and opens its explanation.

import { addressWith } from "./address.js";
import { classNames, items } from "./content.js";
import { html } from "./elements.js";
import {
  answerOf,
  isSetAside,
  isSuspect,
  isWrong,
  labelNameOf,
  reasonOf,
  secondOpinionOf,
} from "./items.js";
import { describeMark, markOf } from "./marks.js";
import { pagedList } from "./paging.js";
import { fileCaption, picture } from "./pictures.js";
import { percent } from "./text.js";

/** @import { Child, Item } from "./page.d.ts" */

/** The label, and the class that it may be instead. @param {Item} item */
export function suspectCaption(item) {
  const { suggestedClass, suspicion } = secondOpinionOf(item);
  const barLength = 2 * suspicion - 1; // A suspect's suspicion lies between 0.5 and 1.
  return [
    html("strong", {}, `labelled ${labelNameOf(item)}`),
    html("span", {}, `may be ${classNames[suggestedClass]}: ${percent(suspicion)}`),
    html("progress", { value: barLength, "aria-label": "Suspicion" }),
  ];
}

/** @param {Item} item */
function tickOrCross(item) {
  if (item.label === null) return "";
  return isWrong(item) ? "✗ " : "✓ ";
}

/**
 * The model's answer, unless it trained on a suspect label.
 * @param {Item} item
 * @param {Child} remark
 */
export function answerCaption(item, remark = null) {
  const remarkLine = remark && html("span", {}, remark);
  if (item.trained && isSuspect(item)) return [suspectCaption(item), remarkLine];
  const { classIndex, probability } = answerOf(item);
  const answer = `${tickOrCross(item)}${classNames[classIndex]} ${percent(probability, 0)}`;
  return [
    html("strong", { class: isWrong(item) && "wrong" }, answer),
    isWrong(item) && html("span", {}, `labelled ${labelNameOf(item)}`),
    remarkLine,
  ];
}

/** @param {number} index @param {(item: Item) => Child} caption */
export function card(index, caption) {
  const item = items[index];
  const mark = markOf(item);
  const markText = mark && describeMark(mark);
  const isRelabelled = mark?.action === "relabel";
  return html(
    "a",
    { class: "card", id: `item${index}`, href: addressWith({ image: index }), title: item.name },
    picture(item.picture, ""),
    isRelabelled ? html("strong", {}, markText) : caption(item),
    fileCaption(item.name),
    isSetAside(item) && html("span", { class: "badge" }, `Set aside: ${reasonOf(item)}`),
    mark && html("span", { class: "badge marked" }, isRelabelled ? "relabelled" : markText),
  );
}

/** @param {number[]} indices @param {(item: Item) => Child} caption */
export function cardGrid(indices, caption = answerCaption) {
  return pagedList(indices, (index) => card(index, caption), "grid");
}

/** Does nothing if the view has no card for that item. @param {number} index */
export function focusCard(index) {
  document.getElementById(`item${index}`)?.focus();
}
