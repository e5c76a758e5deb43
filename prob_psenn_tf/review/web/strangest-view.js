// The first screen for a model of one class: the training images that look least normal.

import { addressOfView } from "./address.js";
import { answerCaption, card } from "./cards.js";
import { classNames, content, items, splitNames } from "./content.js";
import { html, lead, link, note, section, table } from "./elements.js";
import { indicesWhere, isSetAside, labelNameOf } from "./items.js";
import { markButtons } from "./mark-buttons.js";
import { omittedImagesNote, pagedList } from "./paging.js";
import { noveltyOf } from "./strange.js";
import { percent, withCommas } from "./text.js";

/** @import { View } from "./page.d.ts" */

const STRANGEST_SHOWN = 60;

/** Of the training images, if the page has any. */
function strangest() {
  const hasTrained = items.some((item) => item.trained);
  const indices = indicesWhere((item) => item.trained || !hasTrained);
  return indices
    .sort((a, b) => noveltyOf(items[b]) - noveltyOf(items[a]))
    .slice(0, STRANGEST_SHOWN);
}

function flaggedTable() {
  const shown = splitNames.filter((split) => items.some((item) => item.split === split));
  const rows = shown.map((split) => {
    const own = items.filter((item) => item.split === split);
    const all = link(addressOfView("images", { split, sort: "novelty" }), split);
    return [
      all,
      content.labelled ? labelNameOf(own[0]) : "",
      withCommas(own.length),
      percent(own.filter(isSetAside).length / own.length),
    ];
  });
  return table(["Images", "Class", "Count", "Flagged"], rows);
}

/** @param {number} index */
function strangeCard(index) {
  const buttons = content.labelled && items[index].trained && markButtons(index, "card");
  return html("div", { class: "suspect" }, card(index, answerCaption), buttons);
}

function body() {
  const hasTrained = items.some((item) => item.trained);
  return [
    lead(
      `The model knows only “${classNames[0]}”. It flags an image whose novelty is above `,
      `${content.oneClass?.threshold.toFixed(2)}. On average, that flags at most ${percent(content.oneClass?.rate ?? 0)} of new normal images.`,
    ),
    note(
      "Novelty says how unlike anything in the training images an image's strangest place is. Normal images average 0.",
    ),
    flaggedTable(),
    note("A small set of normal images, or one of few groups, can lie well above that average."),
    omittedImagesNote(),
    section(
      hasTrained ? "The strangest training images" : "The strangest images",
      hasTrained &&
        note(
          "Each was scored by a model that had not trained on it. A defect among them raises the threshold, so Drop it, ",
          "and train again from Corrections. Keep those that are only unusual, or there will be more false alarms than promised.",
        ),
      pagedList(strangest(), strangeCard, "suspects"),
    ),
  ];
}

/** @type {View} */
export const strangestView = {
  title: "Overview",
  available: true,
  listedItems: strangest,
  body,
};
