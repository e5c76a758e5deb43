// The first screen: how good the model is, and what to look at next.

/** @param {Counts} all @param {Counts[]} byClass */
function quality(all, byClass) {
  const present = byClass.filter((sum) => sum.images);
  const balanced =
    present.reduce((total, sum) => total + sum.right / sum.images, 0) / present.length;
  const { calibration, trained } = content.splits[chosenSplit()];
  const [worst] = worstFirst(byClass);
  const caveat = trained
    ? "It trained on these, so new images will go worse. "
    : chosenSplit() === "all" && "If it trained on any of these, new images will go worse. ";
  return [
    h(
      "p",
      { class: "lead" },
      `The model gets ${all.right.toLocaleString("en")} of ${splitImages(all.images)} right. `,
      caveat,
      all.right < all.images && [
        "Its worst class is ",
        classLink(worst),
        `, with ${byClass[worst].right} of ${byClass[worst].images} right.`,
      ],
    ),
    headline(
      ["Accuracy", percent(all.right / all.images, 2)],
      ["Balanced accuracy", percent(balanced, 2)],
      ["Calibration error", percent(calibration, 2)],
      content.rate !== null && [
        `Accuracy with the ${percent(all.aside / all.images)} most doubtful set aside`,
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
        `Set aside, for at most ${percent(content.rates[rateIndex()])} errors`,
        percent(all.aside / all.images),
      ],
    ),
  ];
}

/** @param {Counts} all */
function nextSteps(all) {
  const view = (/** @type {string} */ name, /** @type {string} */ text) =>
    h("a", { href: freshAddress({ view: name }) }, text);
  /** @type {([Child, string] | false | undefined)[]} */
  const steps = [
    all.right < all.images && [
      imagesLink({ result: "wrong", sort: "sure" }, count(all.images - all.right, "mistake")),
      "The most confident first.",
    ],
    content.parts && [
      view("relies", "What the model relies on"),
      "A tag or a ruler that gives a class away shows here.",
    ],
    content.suspects > 0 && [
      view("suspects", count(content.suspects, "suspect label")),
      "A model that never saw the image disagrees with them.",
    ],
    content.copies > 0 && [
      view("duplicates", count(content.copies, "duplicate")),
      `${content.leaks} of them across splits.`,
    ],
    content.scores.includes("novelty") && [
      imagesLink({ sort: "novelty" }, "The most novel images"),
      "The least like the training images.",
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

function confusedPairs() {
  const rows = confusions()
    .slice(0, 8)
    .map(({ key, pair, images }) =>
      h(
        "li",
        {},
        imagesLink({ pair: key, sort: "sure" }, `${classes[pair[0]]} and ${classes[pair[1]]}`),
        `: ${count(images, "image")}`,
      ),
    );
  return rows.length > 0 && section("Classes that are taken for each other", h("ol", {}, rows));
}

function training() {
  const { accuracy, val_accuracy } = content.history;
  const curves = accuracy?.length > 1 &&
    val_accuracy && { Training: accuracy, Validation: val_accuracy };
  if (!content.command) return null;
  const chart = curves && lineChart(curves, ["Accuracy by epoch", "1", `${accuracy.length}`]);
  return section("Training", chart, note("Trained by ", h("code", {}, content.command)));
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
      confusedPairs(),
      training(),
    ];
  },
};
