// The labels that look wrong. Those of test images are kept apart.

import { addressWith, setting } from "./address.js";
import { card, suspectCaption } from "./cards.js";
import { content, items } from "./content.js";
import { html, lead, link, note, warning } from "./elements.js";
import { indicesWhere, isSuspect, secondOpinionOf } from "./items.js";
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
    return isSuspect(item) && isTestImage === inTestSplit;
  });
  /** @param {number} index */
  const suspicionAt = (index) => secondOpinionOf(items[index]).suspicion;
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

function body() {
  const listed = listedSuspects();
  const noun = showsTestSplit() ? "test label" : "label";
  return [
    lead(`A model disagrees with ${quantity(listed.length, noun)}, the most firmly first.`),
    showsTestSplit() && warning(TEST_CAVEAT),
    note(
      "Each image was judged by a model that never saw it. The percentage is that model's belief ",
      "in the other class rather than the label. Its own mistakes are on this list too, and with good labels they are all of it. So look before you correct. ",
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
  available: content.labelled,
  listedItems: listedSuspects,
  body,
};
