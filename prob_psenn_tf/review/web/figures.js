// Figures on the chosen split, from the tally of all its images.

/** Overall and by class, at the chosen error rate. */
function counts() {
  const zero = () => ({ images: 0, right: 0, aside: 0, rightOfRest: 0 });
  const [all, byClass, rate] = [zero(), classes.map(zero), rateIndex()];
  for (const [label, predicted, answeredFrom, images] of content.splits[chosenSplit()].tally) {
    for (const sum of [all, byClass[label]]) {
      sum.images += images;
      if (label === predicted) sum.right += images;
      if (answeredFrom > rate) sum.aside += images;
      else if (label === predicted) sum.rightOfRest += images;
    }
  }
  return { all, byClass };
}

/** @param {Counts} sum */
function accuracyOfRest(sum) {
  return sum.rightOfRest / (sum.images - sum.aside);
}

/** Pairs of classes that are taken for each other, either way round, the commonest first. */
function confusions() {
  /** @type {Map<string, {key: string, pair: number[], images: number}>} */
  const pairs = new Map();
  for (const [label, predicted, , images] of content.splits[chosenSplit()].tally) {
    if (label === predicted) continue;
    const key = pairKey(label, predicted);
    const pair = key.split("-").map(Number);
    pairs.set(key, { key, pair, images: images + (pairs.get(key)?.images ?? 0) });
  }
  return [...pairs.values()].sort((a, b) => b.images - a.images);
}

/** @param {number} a @param {number} b */
function pairKey(a, b) {
  return `${Math.min(a, b)}-${Math.max(a, b)}`;
}

/** The classes that the split has, the one with the fewest right first. @param {Counts[]} byClass */
function worstFirst(byClass) {
  const share = (/** @type {number} */ i) => byClass[i].right / byClass[i].images;
  return [...classes.keys()].filter((i) => byClass[i].images).sort((a, b) => share(a) - share(b));
}

/** A link to some of the chosen split's images. @param {Changes} filters @param {Child} text */
function imagesLink(filters, text) {
  return h("a", { href: freshAddress({ view: "images", split: chosenSplit(), ...filters }) }, text);
}

/** Such as "505 test images". @param {number} n */
function splitImages(n) {
  return count(n, chosenSplit() === "all" ? "image" : `${chosenSplit()} image`);
}
