// Parts: the regions of a photo that a class is recognised by.

import { content } from "./content.js";
import { button, html, note, section, svg } from "./elements.js";
import { classLink } from "./links.js";
import { hasMark, markId, setMark } from "./marks.js";
import { picture, pictureRow, pictureUrl, thumbnails } from "./pictures.js";
import { withPlusSign } from "./text.js";

/** @import { Box, Item, Mark, Part, Sighting } from "./page.d.ts" */

const CROPS_BESIDE_A_SIGHTING = 4;

/** @param {Part} part */
function ignoreButton(part) {
  const [firstCrop] = part.crops;
  const file = content.pictureNames[firstCrop];
  /** @type {Mark} */
  const mark = { file, split: "", action: "ignore", label: "", box: part.box };
  const id = markId(mark);
  const isIgnored = hasMark(id);
  const toggle = () => {
    if (isIgnored) setMark(id, undefined, "A part is used again");
    else setMark(id, mark, "A part is to be ignored");
  };
  const text = isIgnored ? "To be ignored" : "Ignore this";
  return button(`ignore${firstCrop}`, text, toggle, { "aria-pressed": String(isIgnored) });
}

/**
 * A row of crops for each of a class's parts.
 * @param {number} classIndex
 * @param {number} cropsShown
 */
export function partRows(classIndex, cropsShown) {
  return content.parts?.[classIndex].map((part) => {
    const heading = html(
      "div",
      { class: "buttons" },
      html("h3", {}, `Weight ${part.weight.toFixed(1)}`),
      content.labelled && part.box && ignoreButton(part),
    );
    const crops = pictureRow(thumbnails(part.crops.slice(0, cropsShown)));
    return html("div", { class: "part" }, heading, crops);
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
 * The numbers, from 1, of all the sightings in one box.
 * @param {Box} box
 * @param {Sighting[]} sightings
 */
function numbersInBox(box, sightings) {
  const numbers = [];
  for (const [position, sighting] of sightings.entries()) {
    const isSameBox = sighting.box?.every((share, side) => share === box[side]);
    if (isSameBox) numbers.push(position + 1);
  }
  return numbers;
}

/** The photo, with a numbered box on each part. @param {Item} item @param {Sighting[]} sightings */
function photoWithBoxes(item, sightings) {
  const outlines = sightings.map(({ box }) => {
    if (!box) return null;
    const [left, top, right, bottom] = box.map((share) => 100 * share);
    const style = `left:${left}%;top:${top}%;width:${right - left}%;height:${bottom - top}%`;
    return html("span", { style }, html("b", {}, numbersInBox(box, sightings).join(", ")));
  });
  return html("div", { class: "boxed" }, picture(item.picture, ""), outlines);
}

/**
 * A part in this photo, beside the same part in training photos.
 * @param {Item} item @param {number} classIndex @param {Sighting} sighting @param {number} number
 */
function sightingRow(item, classIndex, { part: partIndex, weight, box, match }, number) {
  const weightText = withPlusSign(weight, weight.toFixed(1));
  const crops = content.parts?.[classIndex][partIndex].crops ?? [];
  return [
    html("h3", {}, `${number}. ${match ?? "not found"}, weight ${weightText}`),
    pictureRow([
      box ? enlargedBox(item, box) : html("span", { class: "crop" }, "not in this photo"),
      html("span", { class: "like" }, box ? "looks like" : "should look like"),
      thumbnails(crops.slice(0, CROPS_BESIDE_A_SIGHTING)),
    ]),
  ];
}

/** The answer's parts, the runner-up's and the label's. @param {Item} item */
export function partSections(item) {
  return item.parts?.map(({ label: classIndex, found: sightings }, rank) => {
    const isAnswer = rank === 0;
    const role = ["The answer", "The runner-up"][rank] ?? "Its label";
    const rows = sightings.map((sighting, position) =>
      sightingRow(item, classIndex, sighting, position + 1),
    );
    return section(
      [`${role}: `, classLink(classIndex)],
      isAnswer &&
        note("The weights add up to its lead over the runner-up. Each 0.7 doubles the odds."),
      html(
        "div",
        { class: isAnswer ? "subject series0" : "subject series1" },
        photoWithBoxes(item, sightings),
        html("div", {}, rows),
      ),
    );
  });
}
