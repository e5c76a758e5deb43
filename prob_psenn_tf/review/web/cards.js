// A card shows an item in a list, and opens its explanation.

import { addressWith } from "./address.js";
import { classNames, content, items } from "./content.js";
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
import { fileCaption } from "./pictures.js";
import { photoWithStrangePlace, strangeCaption } from "./strange.js";
import { percent } from "./text.js";

/** @import { Child, Item } from "./page.d.ts" */

/** The label, and the class that it may be instead. @param {Item} item */
export function suspectCaption(item) {
  const { suggestedClass, chanceWrong } = secondOpinionOf(item);
  return [
    html("strong", {}, `labelled ${labelNameOf(item)}`),
    html("span", {}, `may be ${classNames[suggestedClass]}: ${percent(chanceWrong, 0)}`),
    html("progress", { value: chanceWrong, "aria-label": "The chance that the label is wrong" }),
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
  if (content.oneClass) return strangeCaption(item);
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
    photoWithStrangePlace(item),
    isRelabelled ? html("strong", {}, markText) : caption(item),
    fileCaption(item.name),
    isSetAside(item) &&
      !content.oneClass &&
      html("span", { class: "badge" }, `Set aside: ${reasonOf(item)}`),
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
