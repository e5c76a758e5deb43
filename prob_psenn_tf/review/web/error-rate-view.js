// What setting images aside would gain.

import { lineChart } from "./charts.js";
import { chosenRate, chosenSplit } from "./choices.js";
import { content } from "./content.js";
import { rateSlider, splitMenu } from "./controls.js";
import { headline, html, lead, note, section, table } from "./elements.js";
import { classFilter, classLink, imagesLink } from "./links.js";
import {
  accuracy,
  accuracyOfAnswered,
  classesPresent,
  quantityInSplit,
  shareSetAside,
  splitCounts,
} from "./statistics.js";
import { percent, quantity, withCommas } from "./text.js";

/** @import { Counts, View } from "./page.d.ts" */

/** The share of the images that is answered at the first point of a split's curve. */
const CURVE_START = 0.02;

/** @param {Counts} overall */
function summary(overall) {
  const answered = overall.images - overall.setAside;
  const mistakes = overall.images - overall.right;
  const mistakesLeft = answered - overall.answeredRight;
  return [
    lead(
      `To keep errors under ${percent(chosenRate())}, the model answers `,
      `${withCommas(answered)} of ${quantityInSplit(overall.images)}, and leaves the rest to a person. `,
      content.labelled && `Mistakes that remain: ${mistakesLeft} of ${mistakes}.`,
    ),
    headline(
      ["Set aside", percent(shareSetAside(overall), 2)],
      content.labelled && ["Errors among the answers", percent(1 - accuracyOfAnswered(overall), 2)],
      content.labelled && ["Errors if all were answered", percent(1 - accuracy(overall), 2)],
    ),
    note(
      "The rate is promised with 90% confidence, for new images like the training images. A small split may miss it by chance. Use it with ",
      html("code", {}, `--error_rate=${chosenRate()}`),
      ". ",
      imagesLink(
        { decision: "aside", sort: "unsure" },
        `See the ${quantity(overall.setAside, "image")}.`,
      ),
    ),
    content.refusal && note("Why no lower? ", content.refusal),
  ];
}

/** @param {number} classIndex @param {Counts} counts */
function classRow(classIndex, counts) {
  const filters = { ...classFilter(classIndex), decision: "aside" };
  const setAside = imagesLink(filters, percent(shareSetAside(counts)));
  const cells = [classLink(classIndex), String(counts.images), setAside];
  if (content.labelled) cells.push(percent(accuracy(counts)), percent(accuracyOfAnswered(counts)));
  return cells;
}

/** @param {Counts[]} byClass */
function classTable(byClass) {
  const header = ["Class", "Images", "Set aside"];
  if (content.labelled) header.push("Right", "Right, of the rest");
  const rows = classesPresent(byClass).map((classIndex) =>
    classRow(classIndex, byClass[classIndex]),
  );
  return section("By class", table(header, rows));
}

/** Where the chosen rate lies on the chart, if it answers any image. @param {Counts} overall */
function chosenRateRing(overall) {
  if (content.rate === null || overall.setAside === overall.images) return undefined;
  const shareAnswered = 1 - shareSetAside(overall);
  const across = (shareAnswered - CURVE_START) / (1 - CURVE_START);
  return { across, share: accuracyOfAnswered(overall) };
}

/** @param {Counts} overall */
function accuracyChart(overall) {
  const ring = chosenRateRing(overall);
  const axis = { title: "Share answered", first: percent(CURVE_START, 0), last: "100%" };
  return section(
    "What answering less would gain",
    note(
      "The accuracy if only the most confident answers were given. ",
      ring && "The ring is the chosen rate.",
    ),
    lineChart({ Accuracy: content.splits[chosenSplit()].curve }, axis, ring),
  );
}

function body() {
  const { overall, byClass } = splitCounts();
  const chart = content.labelled && accuracyChart(overall);
  if (content.rate === null) {
    return [
      note("This model can promise no error rate that is worth showing. ", content.refusal),
      chart,
    ];
  }
  return [summary(overall), html("div", { class: "columns" }, classTable(byClass), chart)];
}

/** @type {View} */
export const errorRateView = {
  title: "Error rate",
  available: !content.oneClass && (content.labelled || content.rate !== null),
  controls: () => [splitMenu(), content.rates.length > 1 && rateSlider()],
  body,
};
