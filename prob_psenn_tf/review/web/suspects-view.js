// The labels that look wrong. Those of test images are kept apart.

import { addressWith, setting } from "./address.js";
import { card, suspectCaption } from "./cards.js";
import { content, items } from "./content.js";
import { html, lead, link, note, warning } from "./elements.js";
import { indicesWhere, isDisputed, isSuspect, secondOpinionOf } from "./items.js";
import { MARKS_EXPLAINED, markButtons, TEST_CAVEAT } from "./mark-buttons.js";
import { omittedImagesNote, pagedList } from "./paging.js";
import { quantity } from "./text.js";

/** @import { View } from "./page.d.ts" */

function showsTestSplit() {
  return setting("of") === "test";
}

/** The likeliest first. @param {{inTestSplit: boolean}} which */
function suspects({ inTestSplit }) {
  const indices = indicesWhere((item) => {
    const isTestImage = item.split === "test";
    const isListed = setting("all") ? isDisputed(item) : isSuspect(item);
    return isListed && isTestImage === inTestSplit;
  });
  /** @param {number} index */
  const suspicionAt = (index) => {
    const { chanceWrong, suspicion } = secondOpinionOf(items[index]);
    return chanceWrong + suspicion / 1000;
  };
  return indices.sort((a, b) => suspicionAt(b) - suspicionAt(a));
}

export function listedSuspects() {
  return suspects({ inTestSplit: showsTestSplit() });
}

/** @param {number} index */
function suspectCard(index) {
  return html(
    "div",
    { class: "suspect", "data-item": index },
    card(index, suspectCaption),
    markButtons(index, "card"),
  );
}

/** Links to the suspects that are not listed. */
function keptApartNote() {
  const isTest = showsTestSplit();
  const others = suspects({ inTestSplit: !isTest }).length;
  if (others === 0) return null;
  const othersLink = link(
    addressWith({ of: isTest ? null : "test", shown: null }),
    quantity(others, isTest ? "other suspect" : "suspect test label"),
  );
  return note("Kept apart: ", othersLink, ". ", !isTest && TEST_CAVEAT);
}

/** How many of the model's disagreements are its own errors. @param {number[]} listed */
function ownErrorsNote(listed) {
  const chances = listed.map((index) => secondOpinionOf(items[index]).chanceWrong);
  const ownErrors = chances.reduce((sum, chance) => sum + 1 - chance, 0);
  const othersLink = setting("all")
    ? link(addressWith({ all: null, shown: null }), "List only the suspects")
    : link(addressWith({ all: 1, shown: null }), "List them all");
  return note(
    `In all splits, a model that never saw the image disagrees with ${quantity(content.disagreements, "label")}. `,
    `About ${Math.round(content.ownErrors)} of those are likely its own errors`,
    listed.length > 0 && `, and about ${Math.round(ownErrors)} of the ${listed.length} below`,
    ". ",
    content.disagreements > content.suspects && othersLink,
  );
}

function body() {
  const listed = listedSuspects();
  const count = quantity(listed.length, showsTestSplit() ? "test label" : "label");
  return [
    lead(
      setting("all") ? `A model disagrees with ${count}.` : `The evidence speaks against ${count}.`,
    ),
    showsTestSplit() && warning(TEST_CAVEAT),
    ownErrorsNote(listed),
    note(
      "A label is a suspect if the model is surer of another class than its own mistakes can explain. The percentage is ",
      "the chance that the label is wrong. A photo that truly looks like another class gets a high one too, so look before you correct. ",
      !content.frozenFeatures &&
        "That model used features which were learnt from the training labels, so expect it to miss some there. ",
    ),
    note(MARKS_EXPLAINED, " The keys act on the outlined image."),
    keptApartNote(),
    omittedImagesNote(),
    pagedList(listed, suspectCard, "suspects"),
  ];
}

/** @type {View} */
export const suspectsView = {
  title: "Suspect labels",
  available: content.labelled && !content.oneClass,
  listedItems: listedSuspects,
  body,
};
