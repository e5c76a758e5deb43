// Figures on the chosen split, from the tally of all its images.

/** Overall and by class, at the chosen abstention rate. */
function counts() {
  const zero = () => ({ images: 0, right: 0, aside: 0, rightOfRest: 0 });
  const [all, byClass, rate] = [zero(), classes.map(zero), rateIndex()];
  for (const [label, predicted, asideFrom, images] of content.splits[chosenSplit()].tally) {
    for (const sum of [all, byClass[label]]) {
      sum.images += images;
      if (label === predicted) sum.right += images;
      if (asideFrom <= rate) sum.aside += images;
      else if (label === predicted) sum.rightOfRest += images;
    }
  }
  return { all, byClass };
}

/** @param {Counts} sum */
function accuracyOfRest(sum) {
  return sum.rightOfRest / (sum.images - sum.aside);
}

/** Each pair of a label and another answer, the commonest first. */
function confusions() {
  /** @type {Map<string, {label: number, predicted: number, images: number}>} */
  const pairs = new Map();
  for (const [label, predicted, , images] of content.splits[chosenSplit()].tally) {
    if (label === predicted) continue;
    const key = `${label} ${predicted}`;
    pairs.set(key, { label, predicted, images: images + (pairs.get(key)?.images ?? 0) });
  }
  return [...pairs.values()].sort((a, b) => b.images - a.images);
}

/** A link to some of the chosen split's images. @param {Changes} filters @param {Child} text */
function imagesLink(filters, text) {
  return h("a", { href: freshAddress({ view: "images", split: chosenSplit(), ...filters }) }, text);
}

/** Such as "505 test images". @param {number} n */
function splitImages(n) {
  return count(n, chosenSplit() === "all" ? "image" : `${chosenSplit()} image`);
}
