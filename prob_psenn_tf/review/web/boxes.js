// Boxes on a photo, and their sides in the pixels of its file.

import { html } from "./elements.js";
import { picture } from "./pictures.js";

/** @import { Box, Child, Item } from "./page.d.ts" */

/** @param {Box} box */
export function boxStyle(box) {
  const [left, top, right, bottom] = box.map((share) => 100 * share);
  return `left:${left}%;top:${top}%;width:${right - left}%;height:${bottom - top}%`;
}

/** @param {Item} item @param {Child} outlines */
export function photoWith(item, outlines) {
  return html("div", { class: "boxed" }, picture(item.picture, ""), outlines);
}

/** @param {Box} box @param {Child} text */
export function outline(box, text = null) {
  return html("span", { style: boxStyle(box) }, text && html("b", {}, text));
}

/** From a mark's box. @param {Item} item @param {string} text */
export function inShares({ size = [1, 1] }, text) {
  return /** @type {Box} */ (text.split(" ").map((pixel, side) => Number(pixel) / size[side % 2]));
}

/** As a mark's box. It is rounded outwards, so that it is never empty. @param {Item} item @param {Box} box */
export function inPixels({ size = [1, 1] }, box) {
  const pixels = box.map((share, side) => share * size[side % 2]);
  return pixels
    .map((pixel, side) => (side < 2 ? Math.floor(pixel + 1e-6) : Math.ceil(pixel - 1e-6)))
    .join(" ");
}
