// Parts: the regions of a photo that a class is recognised by.

import { content } from "./content.js";
import { html, markButton, note, section, svg } from "./elements.js";
import { classLink } from "./links.js";
import { hasMark, markId, setMark, withdraw } from "./marks.js";
import { picture, pictureRow, pictureUrl, thumbnails } from "./pictures.js";
import { withPlusSign } from "./text.js";

/** @import { Box, Item, Mark, Part, FoundPart } from "./page.d.ts" */

const CROPS_BESIDE_A_PART = 4;

const WEIGHTS_EXPLAINED =
  "The answer's lead is how much nearer it is than the runner-up, and each 0.7 doubles the odds. " +
  "A part's weight is its share of that lead. A part that is not found can still have one, if it " +
  "comes nearer than the other class's parts do. A match is close if half of the class's training " +
  "photos match worse, fair if a tenth do, and otherwise weak.";

/** @param {Part} part @param {number} position among its crops */
function ignoreButton(part, position) {
  const crop = part.crops[position];
  const file = content.pictureNames[crop];
  /** @type {Mark} */
  const mark = {
    file,
    split: "",
    action: "ignore",
    label: "",
    box: part.boxes[position],
    picture: crop,
  };
  const isIgnored = hasMark(markId(mark));
  const toggle = () => (isIgnored ? withdraw(mark) : setMark(mark, "A part is to be ignored"));
  const text = isIgnored ? "Ignored" : "Ignore this";
  return markButton(`ignore${crop}`, text, toggle, { "aria-pressed": String(isIgnored) });
}

/**
 * A row of crops for each of a class's parts.
 * @param {number} classIndex
 * @param {number} cropsShown
 */
export function partRows(classIndex, cropsShown) {
  return content.parts?.[classIndex].map((part) => {
    const crops = thumbnails(part.crops.slice(0, cropsShown));
    for (const [position, crop] of content.labelled ? crops.entries() : []) {
      crop.append(html("div", { class: "buttons" }, ignoreButton(part, position)));
    }
    const heading = html("h3", {}, `Weight ${part.weight.toFixed(1)}`);
    return html("div", { class: "part" }, heading, pictureRow(crops));
  });
}

/** @param {Item} item @param {Box} box */
function enlargedBox(item, [left, top, right, bottom]) {
  const viewBox = `${left} ${top} ${right - left} ${bottom - top}`;
  const href = pictureUrl(item.picture);
  const photo = svg("image", { href, width: 1, height: 1, preserveAspectRatio: "none" });
  return svg("svg", { class: "crop", viewBox, role: "img", "aria-label": "This part" }, photo);
}

/**
 * The numbers, from 1, of all the parts in one box.
 * @param {Box} box
 * @param {FoundPart[]} foundParts
 */
function numbersInBox(box, foundParts) {
  const numbers = [];
  for (const [position, foundPart] of foundParts.entries()) {
    const isSameBox = foundPart.box?.every((share, side) => share === box[side]);
    if (isSameBox) numbers.push(position + 1);
  }
  return numbers;
}

/** The photo, with a numbered box on each part. @param {Item} item @param {FoundPart[]} foundParts */
function photoWithBoxes(item, foundParts) {
  const outlines = foundParts.map(({ box }) => {
    if (!box) return null;
    const [left, top, right, bottom] = box.map((share) => 100 * share);
    const style = `left:${left}%;top:${top}%;width:${right - left}%;height:${bottom - top}%`;
    return html("span", { style }, html("b", {}, numbersInBox(box, foundParts).join(", ")));
  });
  return html("div", { class: "boxed" }, picture(item.picture, ""), outlines);
}

/**
 * A part in this photo, beside the same part in training photos.
 * @param {Item} item @param {number} classIndex @param {FoundPart} foundPart @param {number} number
 */
function foundPartRow(item, classIndex, { part: partIndex, weight, box, match }, number) {
  const weightText = withPlusSign(weight, weight.toFixed(1));
  const crops = content.parts?.[classIndex][partIndex].crops ?? [];
  return [
    html("h3", {}, `${number}. ${match ?? "not found"}, weight ${weightText}`),
    pictureRow([
      box ? enlargedBox(item, box) : html("span", { class: "crop" }, "not in this photo"),
      html("span", { class: "like" }, box ? "looks like" : "should look like"),
      thumbnails(crops.slice(0, CROPS_BESIDE_A_PART)),
    ]),
  ];
}

/** The answer's parts, the runner-up's and the label's. @param {Item} item */
export function partSections(item) {
  return item.parts?.map(({ label: classIndex, found: foundParts }, rank) => {
    const isAnswer = rank === 0;
    const role =
      ["The answer", "The runner-up"][rank] ??
      (classIndex === item.label ? "Its label" : "The suggested class");
    const rows = foundParts.map((foundPart, position) =>
      foundPartRow(item, classIndex, foundPart, position + 1),
    );
    return section(
      [`${role}: `, classLink(classIndex)],
      isAnswer && note(WEIGHTS_EXPLAINED),
      html(
        "div",
        { class: isAnswer ? "subject series0" : "subject series1" },
        photoWithBoxes(item, foundParts),
        html("div", {}, rows),
      ),
    );
  });
}
