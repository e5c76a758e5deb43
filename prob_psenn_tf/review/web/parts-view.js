// What the model relies on: the parts of every class.

import { classIndices, classNames, content } from "./content.js";
import { classSearchBox, matchesSearch } from "./controls.js";
import { html, lead, note, warning } from "./elements.js";
import { classLink } from "./links.js";
import { pagedList } from "./paging.js";
import { partRows } from "./parts.js";
import { shortcutsOf } from "./shortcuts.js";

/** @import { View } from "./page.d.ts" */

const CROPS_SHOWN = 8;

/** @param {number} classIndex */
function classPanel(classIndex) {
  const title = html("h2", {}, classLink(classIndex));
  const reasons = shortcutsOf(classIndex).map(({ reason }) => warning(reason));
  return html("article", {}, title, reasons, partRows(classIndex, CROPS_SHOWN));
}

function body() {
  const listed = classIndices.filter((classIndex) => matchesSearch(classNames[classIndex]));
  listed.sort((a, b) => shortcutsOf(b).length - shortcutsOf(a).length);
  return [
    lead("Each row is one thing that the model looks for, cut from training photos."),
    note(
      "The weight is how much it usually speaks for its class: each 0.7 doubles the odds. ",
      "If a row shows a tag, a ruler or anything else that should not count, ignore the crop that shows it best, adjust its box, ",
      "and train again with the corrections. The mark is then pasted onto every class, so that it tells nothing.",
    ),
    content.warning && warning(content.warning),
    pagedList(listed, classPanel, "wide-panels"),
  ];
}

/** @type {View} */
export const partsView = {
  title: "What it relies on",
  available: content.parts !== undefined,
  controls: classSearchBox,
  body,
};
