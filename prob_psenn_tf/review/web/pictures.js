// Pictures: of items, prototypes, crops and heat maps.

import { content, items, pictures } from "./content.js";
import { html } from "./elements.js";
import { itemLink } from "./links.js";
import { baseName } from "./text.js";

/** @import { Child } from "./page.d.ts" */

const itemIndexByName = new Map(items.map((item, index) => [item.name, index]));

/** If the page has that file. @param {string} path */
export function itemIndexOf(path) {
  return itemIndexByName.get(path);
}

/** @param {number} pictureIndex */
export function pictureUrl(pictureIndex) {
  return `data:image/webp;base64,${pictures[pictureIndex]}`;
}

/** @param {number} pictureIndex @param {string} alt */
export function picture(pictureIndex, alt = content.pictureNames[pictureIndex]) {
  if (!pictures[pictureIndex]) return null;
  return html("img", { src: pictureUrl(pictureIndex), alt });
}

/** @param {string} path */
export function fileCaption(path) {
  return html("small", { class: "file", title: path }, html("bdi", {}, baseName(path)));
}

/**
 * A picture, which links to its file's explanation if the page has that.
 * @param {number} pictureIndex @param {Child} caption
 */
export function thumbnail(pictureIndex, caption = null) {
  const path = content.pictureNames[pictureIndex];
  const captioned = [
    picture(pictureIndex),
    html("figcaption", {}, caption, path && fileCaption(path)),
  ];
  const itemIndex = itemIndexByName.get(path);
  return html("figure", {}, itemIndex === undefined ? captioned : itemLink(itemIndex, captioned));
}

/** @param {number[]} pictureIndices */
export function thumbnails(pictureIndices) {
  return pictureIndices.map((pictureIndex) => thumbnail(pictureIndex));
}

/** @param {Child[]} children */
export function pictureRow(children) {
  return html("div", { class: "strip" }, children);
}
