// What setting images aside would gain.

function rateSlider() {
  const text = () => percent(content.rates[rateIndex()]);
  const output = h("output", {}, text());
  const oninput = (/** @type {Event} */ event) => {
    change({ rate: content.rates[Number(valueIn(event))] });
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
    h("span", {}, "Abstention rate: ", output),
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
        classes[i],
        `${sum.images}`,
        link,
        percent(sum.right / sum.images),
        percent(accuracyOfRest(sum)),
      ];
    });
  const header = ["Class", "Images", "Set aside", "Recall", "Recall on the rest"];
  const width = content.labelled ? header.length : 3;
  return {
    overall: [
      headline(
        ["Set aside", percent(all.aside / all.images, 2)],
        content.labelled && ["Accuracy on the rest", percent(accuracyOfRest(all), 2)],
        content.labelled && ["Accuracy on all", percent(all.right / all.images, 2)],
      ),
      note(
        "The rate is the share of familiar images that the model sets aside, the most novel first. ",
        "It bounds rejections, not errors. A share well above it means that these images differ from the training images. ",
        imagesLink({ decision: "aside", sort: "novelty" }, `See the ${count(all.aside, "image")}.`),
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

function coverageChart() {
  const curves = Object.entries(content.splits[chosenSplit()].coverage);
  const lines = Object.fromEntries(curves.map(([name, line]) => [SCORE_NAMES[name], line]));
  return section(
    "Accuracy against coverage",
    note("The accuracy if only the least uncertain images were answered, by each measure."),
    lineChart(lines, ["Share answered", "2%", "100%"]),
  );
}

/** @type {View} */
const abstentionView = {
  title: "Abstention",
  available: content.labelled || content.rate !== null,
  controls: () => [splitMenu(), content.rate !== null && rateSlider()],
  body() {
    const coverage = content.labelled && coverageChart();
    if (content.rate === null) {
      return [
        note("This model has no novelty threshold, so it cannot abstain at a rate."),
        coverage,
      ];
    }
    const { overall, byClass } = abstentionFigures();
    return [overall, h("div", { class: "columns" }, byClass, coverage)];
  },
};
