// All the images, filtered and sorted.

import { addressWith, setting } from "./address.js";
import { answerCaption, cardGrid } from "./cards.js";
import { classNames, content, items } from "./content.js";
import { filterMenu, matchesSearch, menu, searchBox, splitOptions } from "./controls.js";
import { html, link, note } from "./elements.js";
import { answerOf, indicesWhere, isSetAside, isWrong } from "./items.js";
import { omittedImagesNote } from "./paging.js";
import { SCORES } from "./scores.js";
import { classesOfPair, pairId } from "./statistics.js";
import { baseName, quantity } from "./text.js";

/** @import { Item, View } from "./page.d.ts" */

const FILTERS = ["class", "predicted", "pair", "split", "result", "decision"];

const BY_CONFIDENCE = [
  { value: "sure", text: "Most confident" },
  { value: "unsure", text: "Least confident" },
];

const fileNameOrder = new Intl.Collator("en", { numeric: true });

/** @param {Item} item */
function passesFilters(item) {
  const answer = answerOf(item).classIndex;
  const valuesBySetting = {
    class: item.label ?? answer,
    predicted: answer,
    pair: pairId(item.label ?? -1, answer),
    split: item.split,
    result: isWrong(item) ? "wrong" : "right",
    decision: isSetAside(item) ? "aside" : "answered",
  };
  const passesMenus = Object.entries(valuesBySetting).every(
    ([name, value]) => !setting(name) || setting(name) === String(value),
  );
  return passesMenus && matchesSearch(item.name);
}

/** @returns {(a: Item, b: Item) => number} */
function chosenOrder() {
  const sort = setting("sort");
  if (!sort) return (a, b) => fileNameOrder.compare(baseName(a.name), baseName(b.name));
  const scoreIndex = content.scores.indexOf(sort);
  if (scoreIndex >= 0) return (a, b) => b.scores[scoreIndex] - a.scores[scoreIndex];
  if (sort === "unsure") return (a, b) => answerOf(a).probability - answerOf(b).probability;
  return (a, b) => answerOf(b).probability - answerOf(a).probability;
}

function filteredItems() {
  const compare = chosenOrder();
  return indicesWhere(passesFilters).sort((a, b) => compare(items[a], items[b]));
}

/** Adds the score that the images are sorted by, if they are. @param {Item} item */
function captionWithScore(item) {
  const name = setting("sort");
  const scoreIndex = content.scores.indexOf(name);
  if (scoreIndex < 0) return answerCaption(item);
  return answerCaption(item, `${SCORES[name].title} ${item.scores[scoreIndex].toFixed(2)}`);
}

function pairDescription() {
  const names = classesOfPair(setting("pair")).map((classIndex) => classNames[classIndex]);
  if (names.length < 2) return null;
  return ` in which “${names[0]}” and “${names[1]}” are taken for each other`;
}

/** Says how many images the filters hide from the search, and clears them. @param {number} shown */
function hiddenNote(shown) {
  const hidden = items.filter((item) => matchesSearch(item.name)).length - shown;
  if (!FILTERS.some(setting)) return null;
  const cleared = Object.fromEntries(FILTERS.map((name) => [name, null]));
  return note(
    hidden > 0 &&
      `The filters hide ${quantity(hidden, "image")}${setting("q") && " of that name"}. `,
    link(addressWith(cleared), "Clear the filters"),
  );
}

function controls() {
  const classOptions = classNames.map((text, classIndex) => ({ value: String(classIndex), text }));
  const hasClasses = !content.oneClass;
  const canSetAside = items.some((item) => item.answeredFrom > 0);
  return [
    searchBox("File name"),
    hasClasses && content.labelled && filterMenu("Label", "class", classOptions),
    hasClasses && filterMenu("Answer", "predicted", classOptions),
    filterMenu("Split", "split", splitOptions()),
    hasClasses &&
      content.labelled &&
      filterMenu("Result", "result", [
        { value: "right", text: "Right" },
        { value: "wrong", text: "Wrong" },
      ]),
    canSetAside &&
      filterMenu("Decision", "decision", [
        { value: "answered", text: hasClasses ? "Answered" : "Passes" },
        { value: "aside", text: hasClasses ? "Set aside" : "Flagged" },
      ]),
    menu("Sort by", "sort", [
      { value: "", text: "File name" },
      ...(hasClasses ? BY_CONFIDENCE : []),
      ...content.scores.map((name) => ({ value: name, text: SCORES[name].title })),
    ]),
  ];
}

function body() {
  const listed = filteredItems();
  const score = SCORES[setting("sort")];
  const status = [quantity(listed.length, "image"), pairDescription()];
  return [
    html("p", { class: "note", role: "status" }, status),
    hiddenNote(listed.length),
    score && note(`${score.title}: ${score.meaning}`),
    omittedImagesNote(),
    cardGrid(listed, captionWithScore),
  ];
}

/** @type {View} */
export const imagesView = {
  title: "Images",
  available: true,
  listedItems: filteredItems,
  controls,
  body,
};
