// The first screen: how good the model is, and what to look at next.

/** @param {Counts} all @param {Counts[]} byClass */
function quality(all, byClass) {
  const present = byClass.filter((sum) => sum.images);
  const balanced =
    present.reduce((total, sum) => total + sum.right / sum.images, 0) / present.length;
  const { calibration } = content.splits[chosenSplit()];
  const caveat = {
    train: "It trained on these, so new images will go worse.",
    all: "If it trained on any of these, new images will go worse.",
  }[chosenSplit()];
  return [
    h(
      "p",
      { class: "lead" },
      `The model gets ${all.right.toLocaleString("en")} of ${splitImages(all.images)} right. `,
      caveat,
    ),
    headline(
      ["Accuracy", percent(all.right / all.images, 2)],
      ["Balanced accuracy", percent(balanced, 2)],
      ["Calibration error", percent(calibration, 2)],
      content.rate !== null && [
        `Accuracy with ${percent(all.aside / all.images)} set aside`,
        percent(accuracyOfRest(all), 2),
      ],
    ),
    note(
      "Balanced accuracy counts each class alike. The calibration error is how far the model's ",
      "confidence is, on average, from how often it is right.",
    ),
  ];
}

/** @param {Counts} all @param {Counts[]} byClass */
function answers(all, byClass) {
  const commonest = byClass.reduce(
    (best, sum, i) => (sum.images > byClass[best].images ? i : best),
    0,
  );
  return [
    h(
      "p",
      { class: "lead" },
      `The model's answers for ${splitImages(all.images)}. Without labels, there is no accuracy.`,
    ),
    headline(
      ["Commonest answer", classes[commonest]],
      ["Classes answered", `${byClass.filter((sum) => sum.images).length} of ${classes.length}`],
      content.rate !== null && [
        `Set aside at a rate of ${percent(content.rates[rateIndex()])}`,
        percent(all.aside / all.images),
      ],
    ),
  ];
}

/** @param {Counts} all */
function nextSteps(all) {
  const [pair] = confusions();
  const view = (/** @type {string} */ name, /** @type {string} */ text) =>
    h("a", { href: freshAddress({ view: name }) }, text);
  /** @type {([Child, string] | false | undefined)[]} */
  const steps = [
    all.right < all.images && [
      imagesLink({ result: "wrong", sort: "sure" }, count(all.images - all.right, "mistake")),
      "The most confident first.",
    ],
    pair && [
      imagesLink(
        { class: pair.label, predicted: pair.predicted },
        `“${classes[pair.label]}” taken for “${classes[pair.predicted]}”`,
      ),
      `The commonest confusion: ${count(pair.images, "image")}.`,
    ],
    content.suspects > 0 && [
      view("suspects", count(content.suspects, "suspect label")),
      "The model doubts them, in all splits.",
    ],
    content.copies > 0 && [
      view("duplicates", count(content.copies, "duplicate")),
      `${content.leaks} of them across splits.`,
    ],
    content.scores.includes("novelty") && [
      imagesLink({ sort: "novelty" }, "The most novel images"),
      "The first to be set aside.",
    ],
    [
      imagesLink({ sort: "unsure" }, "The least confident answers"),
      "Where classes are hard to tell apart.",
    ],
  ];
  return h(
    "ul",
    { class: "steps" },
    steps.map((step) => step && h("li", {}, step[0], note(step[1]))),
  );
}

function training() {
  const { accuracy, val_accuracy } = content.history;
  const curves = accuracy?.length > 1 &&
    val_accuracy && { Training: accuracy, Validation: val_accuracy };
  if (!content.command) return null;
  const chart = curves && lineChart(curves, ["Accuracy by epoch", "1", `${accuracy.length}`]);
  return section("Learning curves", chart, note("Trained by ", h("code", {}, content.command)));
}

/** @type {View} */
const overviewView = {
  title: "Overview",
  available: true,
  controls: splitMenu,
  body() {
    const { all, byClass } = counts();
    return [
      content.labelled ? quality(all, byClass) : answers(all, byClass),
      content.warning && h("p", { class: "warning" }, content.warning),
      limitNote(),
      section("What to look at next", nextSteps(all)),
      training(),
    ];
  },
};
