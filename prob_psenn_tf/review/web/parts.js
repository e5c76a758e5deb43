// Parts: the regions of a photo that a class is recognised by.

import { outline, photoWith } from "./boxes.js";
import { content } from "./content.js";
import { html, note, section, svg } from "./elements.js";
import { adjustment, ignoreButton } from "./ignoring.js";
import { classLink } from "./links.js";
import { pictureRow, pictureUrl, thumbnails } from "./pictures.js";
import { shortcutsOf } from "./shortcuts.js";
import { withPlusSign } from "./text.js";

/** @import { Box, Item, Part, FoundPart } from "./page.d.ts" */

const CROPS_BESIDE_A_PART = 4;

const WEIGHTS_EXPLAINED =
  "The answer's lead is how much nearer it is than the runner-up, and each 0.7 doubles the odds. " +
  "A part's weight is its share of that lead. A part that is not found can still have one, if it " +
  "comes nearer than the other class's parts do. A match is close if half of the class's training " +
  "photos match worse, fair if a tenth do, and otherwise weak.";

/** @param {Part} part @param {boolean} isFlagged @param {number} cropsShown */
function partRow({ weight, crops, boxes }, isFlagged, cropsShown) {
  const figures = thumbnails(crops.slice(0, cropsShown));
  const marked = content.labelled ? [...figures.keys()] : [];
  for (const position of marked)
    figures[position].append(ignoreButton(crops[position], boxes[position]));
  const flag = isFlagged && html("span", { class: "badge flagged" }, "possible shortcut");
  return html(
    "div",
    { class: "part" },
    html("h3", {}, `Weight ${weight.toFixed(1)} `, flag),
    pictureRow(figures),
    marked.map((position) => adjustment(crops[position], boxes[position])),
  );
}

/**
 * A row of crops for each of a class's parts: those on a shortcut first, and then by weight.
 * @param {number} classIndex
 * @param {number} cropsShown
 */
export function partRows(classIndex, cropsShown) {
  const flagged = shortcutsOf(classIndex).flatMap(({ parts }) => parts);
  const rows = (content.parts?.[classIndex] ?? []).map((part, index) => ({
    part,
    isFlagged: flagged.includes(index),
  }));
  rows.sort((a, b) => Number(b.isFlagged) - Number(a.isFlagged) || b.part.weight - a.part.weight);
  return rows.map(({ part, isFlagged }) => partRow(part, isFlagged, cropsShown));
}

/** @param {Item} item @param {Box} box */
export function enlargedBox(item, [left, top, right, bottom]) {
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
  const outlines = foundParts.map(
    ({ box }) => box && outline(box, numbersInBox(box, foundParts).join(", ")),
  );
  return photoWith(item, outlines);
}

/** @param {number} weight */
function wholeRow(weight) {
  return [
    html("h3", {}, `The whole photo, weight ${withPlusSign(weight, weight.toFixed(1))}`),
    note("How much more the photo as a whole is like this class's photos than like the other's."),
  ];
}

/**
 * A part in this photo, beside the same part in training photos.
 * @param {Item} item @param {number} classIndex @param {FoundPart} foundPart @param {number} number
 */
function foundPartRow(item, classIndex, { part: partIndex, weight, box, match }, number) {
  const weightText = withPlusSign(weight, weight.toFixed(1));
  const crops = content.parts?.[classIndex][partIndex].crops ?? [];
  const others = crops.filter((crop) => content.pictureNames[crop] !== item.name);
  return [
    html("h3", {}, `${number}. ${match ?? "not found"}, weight ${weightText}`),
    pictureRow([
      box ? enlargedBox(item, box) : html("span", { class: "crop" }, "not in this photo"),
      html("span", { class: "like" }, box ? "looks like" : "should look like"),
      thumbnails(others.slice(0, CROPS_BESIDE_A_PART)),
    ]),
  ];
}

/** The answer's parts, the runner-up's and the label's. @param {Item} item */
export function partSections(item) {
  return item.parts?.map(({ label: classIndex, found: foundParts, whole }, rank) => {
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
        html("div", {}, rows, whole !== undefined && wholeRow(whole)),
      ),
    );
  });
}
