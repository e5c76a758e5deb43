// The first screen: how good the model is, and what to look at next.

import { addressOfView } from "./address.js";
import { lineChart } from "./charts.js";
import { chosenRate, chosenSplit } from "./choices.js";
import { classNames, content } from "./content.js";
import { splitMenu } from "./controls.js";
import {
  commandLine,
  headline,
  html,
  lead,
  link,
  note,
  section,
  table,
  warning,
} from "./elements.js";
import { classLink, imagesLink } from "./links.js";
import { omittedImagesNote } from "./paging.js";
import { regionSection, shortcutSection } from "./shortcuts.js";
import {
  accuracy,
  accuracyOfAnswered,
  classesOfPair,
  classesPresent,
  classesWorstFirst,
  confusions,
  quantityInSplit,
  shareSetAside,
  splitCounts,
} from "./statistics.js";
import { percent, quantity, withCommas } from "./text.js";

/** @import { Child, Counts, View } from "./page.d.ts" */

const CONFUSIONS_SHOWN = 8;
const CLASSES_SHOWN = 8;

function trainedOnCaveat() {
  if (content.splits[chosenSplit()].trained) {
    return "It trained on these, so new images will go worse. ";
  }
  if (chosenSplit() === "all") return "If it trained on any of these, new images will go worse. ";
  return null;
}

/** @param {Counts[]} byClass */
function balancedAccuracy(byClass) {
  const accuracies = classesPresent(byClass).map((classIndex) => accuracy(byClass[classIndex]));
  return accuracies.reduce((sum, share) => sum + share, 0) / accuracies.length;
}

/** @param {Counts[]} byClass */
function worstClassSentence(byClass) {
  const [worst, ...others] = classesWorstFirst(byClass);
  const { right, images } = byClass[worst];
  const tied = others.filter((other) => accuracy(byClass[other]) === right / images);
  if (tied.length === 0) {
    return ["Its worst class is ", classLink(worst), `, with ${right} of ${images} right.`];
  }
  const tie = link(addressOfView("classes"), quantity(tied.length + 1, "class"));
  return [tie, ` tie for the worst, with ${percent(right / images, 0)} right.`];
}

/** It rests on the most examples, and no correction flatters it. */
function heldOutReport() {
  if (!content.report) return null;
  const { summary, header, rows } = content.report;
  const byClass = table(header, rows);
  return [
    lead(summary),
    note(
      "Each of these was answered by a model that had not trained on it. Sensitivity is the share of a ",
      "class that is found, specificity the share of the other images that are not taken for it, and ",
      "precision the share of its answers that are right. AUC is the chance that one of its images ",
      "gets more of its probability than another image does. Brackets give 95% intervals.",
    ),
    rows.length > CLASSES_SHOWN
      ? html("details", {}, html("summary", {}, "By class"), byClass)
      : byClass,
  ];
}

/** @param {Counts} overall @param {Counts[]} byClass */
function summaryWithLabels(overall, byClass) {
  const { interval, calibration } = content.splits[chosenSplit()];
  const [low, high] = interval.map((share) => percent(share));
  return section(
    chosenSplit() === "all" ? "These images" : `The ${chosenSplit()} split`,
    html(
      "p",
      { class: content.report ? "split" : "split lead" },
      `The model gets ${withCommas(overall.right)} of ${quantityInSplit(overall.images)} right, `,
      `so its accuracy is between ${low} and ${high}, with 95% confidence. `,
      trainedOnCaveat(),
      content.corrections.length > 0 && "These count the corrected labels, which flatters it. ",
      overall.right < overall.images && worstClassSentence(byClass),
    ),
    headline(
      ["Accuracy", percent(accuracy(overall))],
      ["Balanced accuracy", percent(balancedAccuracy(byClass))],
      ["Calibration error", percent(calibration)],
      content.rate !== null && [
        `Accuracy with ${percent(shareSetAside(overall))} set aside as doubtful or novel`,
        percent(accuracyOfAnswered(overall)),
      ],
    ),
    note(
      "Balanced accuracy counts each class alike. The calibration error is how far the model's ",
      "confidence is, on average, from how often it is right. A split is a share of the dataset: ",
      "the model learns from train, is tuned on validation, and is only measured on test. ",
      "seen test" in content.splits &&
        "Seen test has the test images of which it has seen a copy, or another of their group.",
    ),
  );
}

/** @param {Counts} overall @param {Counts[]} byClass */
function summaryWithoutLabels(overall, byClass) {
  const sizes = byClass.map((counts) => counts.images);
  const commonest = sizes.indexOf(Math.max(...sizes));
  return [
    lead(
      `The model's answers for ${quantityInSplit(overall.images)}. Without labels, there is no accuracy.`,
    ),
    headline(
      ["Commonest answer", classNames[commonest]],
      ["Classes answered", `${classesPresent(byClass).length} of ${classNames.length}`],
      content.rate !== null && [
        `Set aside, for at most ${percent(chosenRate())} errors`,
        percent(shareSetAside(overall)),
      ],
    ),
  ];
}

/** @param {Child} destination @param {string} reason */
function nextStep(destination, reason) {
  return html("li", {}, destination, note(reason));
}

/** @param {Counts} overall */
function nextSteps(overall) {
  const mistakes = overall.images - overall.right;
  return html(
    "ul",
    { class: "steps" },
    mistakes > 0 &&
      nextStep(
        imagesLink({ result: "wrong", sort: "sure" }, quantity(mistakes, "mistake")),
        "The most confident first.",
      ),
    content.parts &&
      nextStep(
        link(addressOfView("relies"), "What the model relies on"),
        "A tag or a ruler that gives a class away shows here.",
      ),
    content.suspects > 0 &&
      nextStep(
        link(addressOfView("suspects"), quantity(content.suspects, "suspect label")),
        "They are likelier to be wrong than the model that disagrees with them.",
      ),
    content.copies > 0 &&
      nextStep(
        link(addressOfView("duplicates"), quantity(content.copies, "duplicate")),
        `${content.leaks} of them across splits.`,
      ),
    content.scores.includes("novelty") &&
      nextStep(
        imagesLink({ sort: "novelty" }, "The most novel images"),
        "The least like the training images.",
      ),
    nextStep(
      imagesLink({ sort: "unsure" }, "The least confident answers"),
      "Where classes are hard to tell apart.",
    ),
  );
}

function confusionSection() {
  const commonest = confusions().slice(0, CONFUSIONS_SHOWN);
  if (commonest.length === 0) return null;
  const rows = commonest.map(({ pair, images }) => {
    const names = classesOfPair(pair).map((classIndex) => classNames[classIndex]);
    const pairLink = imagesLink({ pair, sort: "sure" }, names.join(" and "));
    return html("li", {}, pairLink, `: ${quantity(images, "image")}`);
  });
  return section("Classes that are taken for each other", html("ol", {}, rows));
}

function trainingChart() {
  const { accuracy: training, val_accuracy: validation } = content.history;
  if (!training || !validation || training.length < 2) return null;
  const axis = { title: "Accuracy by epoch", first: "1", last: String(training.length) };
  return lineChart({ Training: training, Validation: validation }, axis);
}

function trainingSection() {
  if (!content.command) return null;
  return section("Training", trainingChart(), commandLine(content.command));
}

function body() {
  const { overall, byClass } = splitCounts();
  return [
    shortcutSection(),
    content.labelled && heldOutReport(),
    regionSection(),
    content.labelled ? summaryWithLabels(overall, byClass) : summaryWithoutLabels(overall, byClass),
    content.warning && warning(content.warning),
    omittedImagesNote(),
    section("What to look at next", nextSteps(overall)),
    confusionSection(),
    trainingSection(),
  ];
}

/** @type {View} */
export const overviewView = {
  title: "Overview",
  available: true,
  controls: splitMenu,
  body,
};
