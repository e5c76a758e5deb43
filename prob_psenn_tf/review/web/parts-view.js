// What the model relies on: the parts of every class.

import { classIndices, classNames, content } from "./content.js";
import { classSearchBox, matchesSearch } from "./controls.js";
import { html, lead, note, warning } from "./elements.js";
import { classLink } from "./links.js";
import { pagedList } from "./paging.js";
import { partRows } from "./parts.js";

/** @import { View } from "./page.d.ts" */

const CROPS_SHOWN = 8;

/** @param {number} classIndex */
function classPanel(classIndex) {
  const title = html("h2", {}, classLink(classIndex));
  return html("article", {}, title, partRows(classIndex, CROPS_SHOWN));
}

function body() {
  const listed = classIndices.filter((classIndex) => matchesSearch(classNames[classIndex]));
  return [
    lead("Each row is one thing that the model looks for, cut from training photos."),
    note(
      "The weight is how much it usually speaks for its class: each 0.7 doubles the odds. ",
      "If a row shows a tag, a ruler or anything else that should not count, ignore the crop that shows all of it, ",
      "and train again with the corrections. That crop is then pasted onto every class.",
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
