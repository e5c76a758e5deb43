// Each class: its prototypes, and what it is confused with.

import { addressWith, setting } from "./address.js";
import { classIndices, classNames, content } from "./content.js";
import { classSearchBox, matchesSearch, menu, splitMenu } from "./controls.js";
import { commaSeparated, html, link, note } from "./elements.js";
import { classFilter, imagesLink } from "./links.js";
import { pagedList } from "./paging.js";
import { partRows } from "./parts.js";
import { pictureRow, thumbnails } from "./pictures.js";
import {
  accuracy,
  classesOfPair,
  classesWorstFirst,
  confusions,
  quantityInSplit,
  splitCounts,
} from "./statistics.js";
import { percent } from "./text.js";

/** @import { Confusion, Counts, View } from "./page.d.ts" */

const CONFUSIONS_SHOWN = 5;
const CROPS_SHOWN = 5;

/** @param {number} classIndex @param {Confusion[]} allConfusions */
function confusedWith(classIndex, allConfusions) {
  const own = allConfusions.filter(({ pair }) => classesOfPair(pair).includes(classIndex));
  if (own.length === 0) return null;
  const links = own.slice(0, CONFUSIONS_SHOWN).map(({ pair, images }) => {
    const [first, second] = classesOfPair(pair);
    const otherClass = first === classIndex ? second : first;
    return imagesLink({ pair }, `${classNames[otherClass]} (${images})`);
  });
  const leftOut = own.length - links.length;
  const ending = leftOut > 0 && ` and ${leftOut} more`;
  return html("p", {}, "Confused with: ", commaSeparated(links), ending);
}

/** @param {number} classIndex */
function prototypeGallery(classIndex) {
  const gallery = content.galleries?.[classIndex];
  if (!gallery) return null;
  return gallery.length > 0 ? pictureRow(thumbnails(gallery)) : note("It has no prototype.");
}

/** @param {number} classIndex @param {Counts} counts @param {Confusion[]} allConfusions */
function classPanel(classIndex, counts, allConfusions) {
  const hasAccuracy = content.labelled && counts.images > 0;
  return html(
    "article",
    {},
    html("h2", {}, classNames[classIndex]),
    html(
      "p",
      {},
      hasAccuracy && `${percent(accuracy(counts))} right, of `,
      imagesLink(classFilter(classIndex), quantityInSplit(counts.images)),
    ),
    prototypeGallery(classIndex),
    partRows(classIndex, CROPS_SHOWN),
    confusedWith(classIndex, allConfusions),
  );
}

/** @param {number} classIndex */
function isListed(classIndex) {
  if (setting("class")) return setting("class") === String(classIndex);
  return matchesSearch(classNames[classIndex]);
}

function controls() {
  const sortOptions = [
    { value: "", text: "Worst first" },
    { value: "name", text: "Name" },
  ];
  return [classSearchBox(), splitMenu(), content.labelled && menu("Sort by", "sort", sortOptions)];
}

function body() {
  const { byClass } = splitCounts();
  const allConfusions = confusions();
  const sorted = setting("sort") === "name" ? classIndices : classesWorstFirst(byClass);
  const examples = content.standIns
    ? "typical training examples"
    : "prototypes, which are typical examples that the model draws";
  return [
    content.galleries && note(`Each class is shown by some of its ${examples}. `, content.warning),
    setting("class") && link(addressWith({ class: null }), "All classes"),
    pagedList(
      sorted.filter(isListed),
      (classIndex) => classPanel(classIndex, byClass[classIndex], allConfusions),
      "panels",
    ),
  ];
}

/** @type {View} */
export const classesView = {
  title: "Classes",
  available: !content.oneClass,
  controls,
  body,
};
