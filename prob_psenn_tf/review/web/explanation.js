// One image's explanation.

import { distanceChart } from "./charts.js";
import { classNames, content, items } from "./content.js";
import { commaSeparated, html, lead, note, section, table } from "./elements.js";
import {
  answerOf,
  duplicatesOf,
  isDisputed,
  isSetAside,
  isSuspect,
  isWrong,
  reasonOf,
  secondOpinionOf,
} from "./items.js";
import { classLink, itemLink } from "./links.js";
import {
  MARKS_EXPLAINED,
  markButtons,
  relabelControls,
  relabelCopiesButton,
  TEST_CAVEAT,
  undoBar,
} from "./mark-buttons.js";
import { describeMark, markOf } from "./marks.js";
import { partSections } from "./parts.js";
import { picture, pictureRow, thumbnail, thumbnails } from "./pictures.js";
import { SCORES } from "./scores.js";
import { strangeSection, strangeSentence } from "./strange.js";
import { percent, quantity, withPlusSign } from "./text.js";

/** @import { Item, NearPicture, Nearness } from "./page.d.ts" */

const DUPLICATES_SHOWN = 5;

/** @param {Item} item */
function answerSentence(item) {
  const { classIndex, probability } = answerOf(item);
  const answer = html("strong", {}, classLink(classIndex));
  return ["The model says ", answer, `, with ${percent(probability)}. `];
}

/** @param {Item} item */
function secondOpinionSentence(item) {
  const { suggestedClass, suspicion } = secondOpinionOf(item);
  const opening = "A model that never saw this image says ";
  const label = classLink(item.label ?? 0);
  const suggestion = classLink(suggestedClass);
  if (isDisputed(item)) {
    const verdict = isSuspect(item)
      ? " The label is likely wrong."
      : " That is likely its own error.";
    const odds = `, with ${percent(suspicion)} against its label, `;
    return [opening, html("strong", {}, suggestion), odds, label, ".", verdict];
  }
  const odds = `, its label, with ${percent(1 - suspicion)} against `;
  return [opening, html("strong", {}, label), odds, suggestion, "."];
}

/** @param {Item} item */
function labelSentence(item) {
  if (item.label === null) return null;
  if (isWrong(item)) return ["✗ It is labelled ", classLink(item.label), ". "];
  return "✓ That is its label. ";
}

/** The second opinion comes first if the model trained on the image. @param {Item} item */
function answerParagraphs(item) {
  const [runnerUp, probability] = item.top[1];
  const ending = [
    ["The runner-up is ", classLink(runnerUp), `, at ${percent(probability)}. `],
    isSetAside(item) && `The model sets it aside for a person: ${reasonOf(item)}. `,
  ];
  if (item.trained && item.doubt) {
    const caveat = "It trained on this image, so that proves little. ";
    return [lead(secondOpinionSentence(item)), html("p", {}, answerSentence(item), caveat, ending)];
  }
  return [lead(answerSentence(item)), html("p", {}, !markOf(item) && labelSentence(item), ending)];
}

/** @param {Item} item */
function duplicatesParagraph(item) {
  const duplicates = duplicatesOf(item);
  if (duplicates.length === 0) return null;
  const links = duplicates
    .slice(0, DUPLICATES_SHOWN)
    .map((index) => itemLink(index, `${items[index].name} (${items[index].split})`));
  const opening = `It has ${quantity(duplicates.length, "duplicate")}: `;
  return html("p", {}, opening, commaSeparated(links), ".");
}

/** @param {number} index */
function markControls(index) {
  const item = items[index];
  return [
    item.split === "test" && note(TEST_CAVEAT),
    html(
      "div",
      { class: "buttons" },
      markButtons(index, "detail"),
      !content.oneClass && relabelControls(item),
      relabelCopiesButton(item),
    ),
    note(MARKS_EXPLAINED),
    html("div", { class: "buttons", "aria-live": "polite" }, undoBar("detail-undo")),
  ];
}

/** @param {number} index */
function summary(index) {
  const item = items[index];
  const mark = markOf(item);
  const text = html(
    "div",
    {},
    content.oneClass ? strangeSentence(item) : answerParagraphs(item),
    duplicatesParagraph(item),
    mark && html("p", { class: "badge marked" }, `Your mark: ${describeMark(mark)}`),
    content.labelled && markControls(index),
  );
  // The sections on places show the photo themselves.
  return html(
    "div",
    { class: "subject" },
    !(item.parts || item.strange) && picture(item.picture, item.name),
    text,
  );
}

/** @param {NearPicture[]} nearPictures */
function distanceRow(nearPictures) {
  return pictureRow(
    nearPictures.map(([pictureIndex, distance]) => thumbnail(pictureIndex, `distance ${distance}`)),
  );
}

/** @param {Nearness[]} nearClasses @param {"prototypes" | "neighbours"} field */
function distanceRowsByClass(nearClasses, field) {
  const rows = nearClasses.map((nearness) => {
    const nearPictures = nearness[field];
    const title = html("h3", {}, classLink(nearness.label));
    return nearPictures && html("div", {}, title, distanceRow(nearPictures));
  });
  return html("div", { class: "groups" }, rows);
}

/** @param {Nearness[]} nearClasses */
function prototypeSections(nearClasses) {
  const [answer, ...rivals] = nearClasses;
  const why = section(
    `Why ${classNames[answer.label]}: its nearest prototypes`,
    note(
      "A prototype is a typical example of a class. The smaller its distance, the more alike the image is. ",
      content.standIns && "Each is shown by the training example that is nearest to it.",
    ),
    distanceRow(answer.prototypes),
  );
  const whyNot = section(
    "Why not: the rivals' nearest prototypes",
    distanceRowsByClass(rivals, "prototypes"),
  );
  const neighbours =
    answer.neighbours &&
    section("Nearest training examples", distanceRowsByClass(nearClasses, "neighbours"));
  if (content.warning) return [neighbours, note(content.warning), why, whyNot];
  return [why, whyNot, neighbours];
}

/** @param {number[]} contributions */
function conceptSection(contributions) {
  const concepts = (content.concepts ?? []).map((concept, conceptIndex) => ({
    ...concept,
    contribution: contributions[conceptIndex],
  }));
  concepts.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  const rows = concepts.map((concept) => [
    html("h3", {}, `${concept.name}: ${withPlusSign(concept.contribution)}`),
    pictureRow(thumbnails(concept.pictures)),
  ]);
  return section(
    "Why: what each concept adds to the answer",
    note("Each is shown by the training images that activate it most."),
    rows,
  );
}

/** @param {Item} item */
function heatMapSection({ heat, classes: nearClasses }) {
  if (!heat || !nearClasses) return null;
  const heatMaps = heat.map((pictureIndex, rank) =>
    thumbnail(pictureIndex, `Speaks for ${classNames[nearClasses[rank].label]}`),
  );
  return section("Where it looked", html("div", { class: "strip large" }, heatMaps));
}

/** @param {Item} item */
function scoreSection({ scores, classes: nearClasses }) {
  const rows = content.scores.map((name, scoreIndex) => [
    SCORES[name].title,
    SCORES[name].meaning,
    scores[scoreIndex].toFixed(2),
  ]);
  const details = html(
    "details",
    {},
    html("summary", {}, "Details: how sure it is"),
    nearClasses?.[0].distances && [
      note("A dot for each prototype. Where rows overlap, the explanation is ambiguous."),
      distanceChart(nearClasses),
    ],
    html("div", { class: "scores" }, table(["Measure", "Meaning", "Value"], rows)),
  );
  return html("section", {}, details);
}

/** @param {number} index */
export function explanation(index) {
  const item = items[index];
  return [
    summary(index),
    partSections(item),
    strangeSection(item),
    item.classes && prototypeSections(item.classes),
    item.contributions && conceptSection(item.contributions),
    heatMapSection(item),
    scoreSection(item),
  ];
}
