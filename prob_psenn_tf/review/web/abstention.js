// What setting images aside would gain.

function rateSlider() {
  const text = () => percent(content.rates[rateIndex()]);
  const output = h("output", {}, text());
  const oninput = (/** @type {Event} */ event) => {
    change({ rate: content.rates[Number(valueIn(event))] }, true);
    output.textContent = text();
    slider.setAttribute("aria-valuetext", text());
  };
  const range = {
    min: 0,
    max: content.rates.length - 1,
    value: rateIndex(),
    "aria-valuetext": text(),
  };
  const slider = h("input", { type: "range", id: "rate", ...range, oninput });
  return h(
    "label",
    { class: "wide", for: "rate" },
    h("span", {}, "Most errors allowed among the answers: ", output),
    slider,
  );
}

function abstentionFigures() {
  const { all, byClass } = counts();
  const rows = [...classes.keys()]
    .filter((i) => byClass[i].images)
    .map((i) => {
      const sum = byClass[i];
      const link = imagesLink(
        { [content.labelled ? "class" : "predicted"]: i, decision: "aside" },
        percent(sum.aside / sum.images),
      );
      return [
        classLink(i),
        `${sum.images}`,
        link,
        percent(sum.right / sum.images),
        percent(accuracyOfRest(sum)),
      ];
    });
  const header = ["Class", "Images", "Set aside", "Right", "Right, of the rest"];
  const width = content.labelled ? header.length : 3;
  return {
    overall: [
      h(
        "p",
        { class: "lead" },
        `To keep errors under ${percent(content.rates[rateIndex()])}, the model answers `,
        `${(all.images - all.aside).toLocaleString("en")} of ${splitImages(all.images)}, and leaves the rest to a person. `,
        content.labelled &&
          `Mistakes that remain: ${all.images - all.aside - all.rightOfRest} of ${all.images - all.right}.`,
      ),
      headline(
        ["Set aside", percent(all.aside / all.images, 2)],
        content.labelled && ["Accuracy on the rest", percent(accuracyOfRest(all), 2)],
        content.labelled && ["Accuracy on all", percent(all.right / all.images, 2)],
      ),
      note(
        "The rate is promised with 90% confidence, for new images like the training images. A small split may miss it by chance. Use it with ",
        h("code", {}, `--error_rate=${content.rates[rateIndex()]}`),
        ". ",
        imagesLink({ decision: "aside", sort: "unsure" }, `See the ${count(all.aside, "image")}.`),
      ),
    ],
    byClass: section(
      "By class",
      table(
        header.slice(0, width),
        rows.map((row) => row.slice(0, width)),
      ),
    ),
  };
}

function answeredChart() {
  const { all } = counts();
  const point = content.rate !== null &&
    all.aside < all.images && [1 - all.aside / all.images, accuracyOfRest(all)];
  return section(
    "What answering less would gain",
    note(
      "The accuracy if only the most confident answers were given. ",
      point && "The ring is the chosen rate.",
    ),
    lineChart(
      { Accuracy: content.splits[chosenSplit()].curve },
      ["Share answered", "2%", "100%"],
      point || undefined,
    ),
  );
}

/** @type {View} */
const abstentionView = {
  title: "Error rate",
  available: content.labelled || content.rate !== null,
  controls: () => [splitMenu(), content.rates.length > 1 && rateSlider()],
  body() {
    const coverage = content.labelled && answeredChart();
    if (content.rate === null) {
      return [
        note(
          "This model can promise no error rate. That takes a Prob-PSENN that did well on enough labelled images which it had not trained on.",
        ),
        coverage,
      ];
    }
    const { overall, byClass } = abstentionFigures();
    return [overall, h("div", { class: "columns" }, byClass, coverage)];
  },
};
