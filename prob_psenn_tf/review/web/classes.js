// Each class: its prototypes, and what it is confused with.

const CONFUSIONS_SHOWN = 5;

/** @param {number} label @param {Counts} sum @param {ReturnType<typeof confusions>} pairs */
function classPanel(label, sum, pairs) {
  /** @param {string} title @param {"label" | "predicted"} own @param {"label" | "predicted"} other */
  const links = (title, own, other) => {
    const found = pairs.filter((pair) => pair[own] === label);
    const each = found
      .slice(0, CONFUSIONS_SHOWN)
      .map((pair, i) => [
        i > 0 && ", ",
        imagesLink(
          { class: pair.label, predicted: pair.predicted },
          `${classes[pair[other]]} (${pair.images})`,
        ),
      ]);
    const more = found.length > CONFUSIONS_SHOWN && ` and ${found.length - CONFUSIONS_SHOWN} more`;
    return found.length > 0 && h("p", {}, title, each, more);
  };
  const images = imagesLink(
    { [content.labelled ? "class" : "predicted"]: label },
    splitImages(sum.images),
  );
  const gallery = content.galleries?.[label];
  return h(
    "article",
    {},
    h("h2", {}, classes[label]),
    h(
      "p",
      {},
      content.labelled && sum.images > 0 && `${percent(sum.right / sum.images)} right, of `,
      images,
    ),
    gallery &&
      (gallery.length ? strip(gallery.map((place) => tile(place))) : note("It has no prototype.")),
    links("Taken for: ", "label", "predicted"),
    links("Answered in place of: ", "predicted", "label"),
  );
}

/** @type {View} */
const classesView = {
  title: "Classes",
  available: true,
  controls: () => [
    searchBox("Class name"),
    splitMenu(),
    content.labelled &&
      menu("Sort by", "sort", [
        ["", "Lowest recall"],
        ["name", "Name"],
      ]),
  ],
  body() {
    const [{ byClass }, pairs] = [counts(), confusions()];
    const recall = (/** @type {number} */ i) =>
      byClass[i].images ? byClass[i].right / byClass[i].images : 2;
    const order = [...classes.keys()].filter((i) => isSearched(classes[i]));
    if (setting("sort") !== "name") order.sort((a, b) => recall(a) - recall(b));
    const shown = content.standIns
      ? "stand-ins: the training examples nearest to its prototypes"
      : "prototypes";
    return [
      content.galleries && note(`Each class is shown by some of its ${shown}. `, content.warning),
      paged(order, (label) => classPanel(label, byClass[label], pairs), "panels"),
    ];
  },
};
