// Links from one view to another, and to an image's explanation.

import { addressOfView, addressWith } from "./address.js";
import { chosenSplit } from "./choices.js";
import { classNames, content } from "./content.js";
import { link } from "./elements.js";

/** @import { Child, SettingChanges } from "./page.d.ts" */

/** @param {number} classIndex */
export function classLink(classIndex) {
  return link(addressOfView("classes", { class: classIndex }), classNames[classIndex]);
}

/** Opens an item's explanation. @param {number} index @param {Child} text */
export function itemLink(index, text) {
  return link(addressWith({ image: index }), text);
}

/** To some of the chosen split's images. @param {SettingChanges} filters @param {Child} text */
export function imagesLink(filters, text) {
  return link(addressOfView("images", { split: chosenSplit(), ...filters }), text);
}

/** Filters images by their label or, without labels, by their answer. @param {number} classIndex */
export function classFilter(classIndex) {
  const name = content.labelled ? "class" : "predicted";
  return { [name]: classIndex };
}
