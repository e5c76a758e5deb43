// A model of one class: how strange an image is, where, and what that place should look like.

import { outline, photoWith } from "./boxes.js";
import { classNames, content } from "./content.js";
import { html, lead, section } from "./elements.js";
import { isSetAside } from "./items.js";
import { enlargedBox } from "./parts.js";
import { picture, pictureRow, thumbnails } from "./pictures.js";

/** @import { Item } from "./page.d.ts" */

/** @param {Item} item */
export function noveltyOf(item) {
  return item.scores[content.scores.indexOf("novelty")];
}

/** @param {Item} item */
export function photoWithStrangePlace(item) {
  const box = item.strange?.box;
  return box ? photoWith(item, outline(box)) : picture(item.picture, "");
}

/** @param {Item} item */
export function strangeCaption(item) {
  const verdict = isSetAside(item) ? "Flagged" : "Passes";
  return [
    html("strong", { class: isSetAside(item) && "wrong" }, verdict),
    html("span", {}, `novelty ${noveltyOf(item).toFixed(2)}`),
    html("span", {}, item.split),
  ];
}

/** @param {Item} item */
export function strangeSentence(item) {
  const verdict = isSetAside(item) ? "Flagged: it is not like" : "It passes as";
  const side = isSetAside(item) ? "above" : "not above";
  return lead(
    `${verdict} “${classNames[0]}”. Its novelty, ${noveltyOf(item).toFixed(2)}, is ${side} `,
    `${content.oneClass?.threshold.toFixed(2)}. `,
    item.trained && "That score is from a model that had not trained on it.",
  );
}

/** @param {Item} item */
export function strangeSection(item) {
  if (!item.strange) return null;
  const { box, like } = item.strange;
  const row = pictureRow([
    box && enlargedBox(item, box),
    html("span", { class: "like" }, isSetAside(item) ? "should look like" : "looks like"),
    thumbnails(like),
  ]);
  const photo = box && photoWithStrangePlace(item);
  return section(
    box ? "Its strangest place, beside the likest normal ones" : "The likest normal examples",
    html("div", { class: "subject series1" }, photo, row),
  );
}
