// Statistics of the chosen split. They cover all its images, also those that the page leaves out.

import { chosenRateIndex, chosenSplit } from "./choices.js";
import { classIndices, classNames, content } from "./content.js";
import { quantity } from "./text.js";

/** @import { Confusion, Counts } from "./page.d.ts" */

/** @returns {Counts} */
function zeroCounts() {
  return { images: 0, right: 0, setAside: 0, answeredRight: 0 };
}

/** Overall and by class, at the chosen error rate. */
export function splitCounts() {
  const overall = zeroCounts();
  const byClass = classNames.map(zeroCounts);
  const rateIndex = chosenRateIndex();
  for (const [label, answer, answeredFrom, images] of content.splits[chosenSplit()].tally) {
    for (const counts of [overall, byClass[label]]) {
      counts.images += images;
      if (label === answer) counts.right += images;
      if (answeredFrom > rateIndex) counts.setAside += images;
      else if (label === answer) counts.answeredRight += images;
    }
  }
  return { overall, byClass };
}

/** @param {Counts} counts */
export function accuracy(counts) {
  return counts.right / counts.images;
}

/** On the images that are not set aside. @param {Counts} counts */
export function accuracyOfAnswered(counts) {
  return counts.answeredRight / (counts.images - counts.setAside);
}

/** @param {Counts} counts */
export function shareSetAside(counts) {
  return counts.setAside / counts.images;
}

/** The classes that the split has images of. @param {Counts[]} byClass */
export function classesPresent(byClass) {
  return classIndices.filter((classIndex) => byClass[classIndex].images > 0);
}

/** The least accurate class first, and those without images last. @param {Counts[]} byClass */
export function classesWorstFirst(byClass) {
  const present = classesPresent(byClass);
  present.sort((a, b) => accuracy(byClass[a]) - accuracy(byClass[b]));
  const absent = classIndices.filter((classIndex) => byClass[classIndex].images === 0);
  return [...present, ...absent];
}

/** Names two classes, whatever their order. @param {number} a @param {number} b */
export function pairId(a, b) {
  return `${Math.min(a, b)}-${Math.max(a, b)}`;
}

/** @param {string} id */
export function classesOfPair(id) {
  return id.split("-").map(Number);
}

/**
 * Pairs of classes that are taken for each other, either way round, the commonest first.
 * @returns {Confusion[]}
 */
export function confusions() {
  /** @type {Map<string, number>} */
  const imagesByPair = new Map();
  for (const [label, answer, , images] of content.splits[chosenSplit()].tally) {
    if (label === answer) continue;
    const pair = pairId(label, answer);
    imagesByPair.set(pair, (imagesByPair.get(pair) ?? 0) + images);
  }
  const unsorted = [...imagesByPair].map(([pair, images]) => ({ pair, images }));
  return unsorted.sort((a, b) => b.images - a.images);
}

/** Such as "505 test images". @param {number} number */
export function quantityInSplit(number) {
  return quantity(number, chosenSplit() === "all" ? "image" : `${chosenSplit()} image`);
}
