// What has been marked, and how to train with it.

import { cardGrid } from "./cards.js";
import { content } from "./content.js";
import { downloadCorrections } from "./corrections-file.js";
import { button, html, lead, note } from "./elements.js";
import { indicesWhere } from "./items.js";
import { canStoreMarks, isCorrection, markOf, newCorrections } from "./marks.js";
import { quantity } from "./text.js";

/** @import { View } from "./page.d.ts" */

const GENERAL_COMMAND = "prob-psenn train --dataset=... --corrections=corrections.csv";

function correctedItems() {
  return indicesWhere((item) => isCorrection(markOf(item)));
}

function body() {
  const corrected = correctedItems();
  const ignoredParts = newCorrections().filter((mark) => mark.box).length;
  const earlierCorrections = content.corrections.length;
  return [
    lead(
      `${quantity(corrected.length, "image")} marked`,
      ignoredParts > 0 && `, and ${quantity(ignoredParts, "part")} to ignore`,
      ". Open any image to relabel or drop it.",
    ),
    note(
      "Your files stay as they are. ",
      earlierCorrections > 0 &&
        `The download includes the ${quantity(earlierCorrections, "correction")} that this model trained with. `,
      canStoreMarks()
        ? "The marks are kept in this browser, and do not travel with the page."
        : "This browser does not keep the marks, so download them before you leave.",
    ),
    button("download", "Download corrections.csv", downloadCorrections, { class: "primary" }),
    note("Then run this, in the folder that holds that file and your dataset:"),
    html("pre", {}, content.retrain ?? GENERAL_COMMAND),
    cardGrid(corrected),
  ];
}

/** @type {View} */
export const correctionsView = {
  title: "Corrections",
  available: content.labelled,
  countInTitle: () => newCorrections().length,
  listedItems: correctedItems,
  body,
};
