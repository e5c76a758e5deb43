// The labels that look wrong. Those of test images are kept apart.

const TEST_CAVEAT =
  "Test images measure the model. Correcting only those that it disagrees with raises its " +
  "accuracy without making it any better, so have all the test labels checked, or none.";

function suspectItems(isTest = setting("of") === "test") {
  const suspicion = (/** @type {number} */ index) => items[index].doubt?.[1] ?? 0;
  return itemsWhere((item) => isSuspect(item) && (item.split === "test") === isTest).sort(
    (a, b) => suspicion(b) - suspicion(a),
  );
}

/** @param {Item} item */
function suspectLines({ label, doubt }) {
  const [suggested, suspicion] = doubt ?? [0, 0];
  return [
    h("strong", {}, `labelled ${classes[label ?? 0]}`),
    h("span", {}, `may be ${classes[suggested]}: ${percent(suspicion)}`),
    h("progress", { value: 2 * suspicion - 1, "aria-label": "Suspicion" }),
  ];
}

/** @param {number} index */
function suspectCard(index) {
  return h(
    "div",
    { class: "suspect", "data-item": index },
    card(index, suspectLines),
    markButtons(index, "card"),
  );
}

/** @type {View} */
const suspectsView = {
  title: "Suspect labels",
  available: content.labelled,
  listed: () => suspectItems(),
  body() {
    const [isTest, listed] = [setting("of") === "test", suspectItems()];
    const others = suspectItems(!isTest).length;
    const link = h(
      "a",
      { href: address({ of: isTest ? null : "test", shown: null }) },
      count(others, isTest ? "other suspect" : "suspect test label"),
    );
    return [
      h(
        "p",
        { class: "lead" },
        `${count(listed.length, isTest ? "test label" : "label")} may be wrong, the likeliest first.`,
      ),
      isTest && h("p", { class: "warning" }, TEST_CAVEAT),
      note(
        "Each image was judged by a model that never saw it. The percentage is that model's belief ",
        "in the other class rather than the label. A hard image raises it too, so look before you correct. ",
        !content.frozenFeatures &&
          "That model used features which were learnt from the training labels, so expect it to miss some there. ",
      ),
      note("Keys: A accepts the other class, K keeps the label, D drops the image, and U undoes."),
      others > 0 && note("Kept apart: ", link, ". ", !isTest && TEST_CAVEAT),
      limitNote(),
      paged(listed, suspectCard, "suspects"),
    ];
  },
};
