// Each class: its prototypes, and what it is confused with.

const CONFUSIONS_SHOWN = 5;

/** @param {number} label @param {Counts} sum @param {ReturnType<typeof confusions>} pairs */
function classPanel(label, sum, pairs) {
  const found = pairs.filter(({ pair }) => pair.includes(label));
  const links = found
    .slice(0, CONFUSIONS_SHOWN)
    .map(({ key, pair, images }, i) => [
      i > 0 && ", ",
      imagesLink({ pair: key }, `${classes[pair[0] + pair[1] - label]} (${images})`),
    ]);
  const more = found.length > CONFUSIONS_SHOWN && ` and ${found.length - CONFUSIONS_SHOWN} more`;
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
    partRows(label, 5),
    found.length > 0 && h("p", {}, "Confused with: ", links, more),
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
        ["", "Worst first"],
        ["name", "Name"],
      ]),
  ],
  body() {
    const [{ byClass }, pairs] = [counts(), confusions()];
    const recall = (/** @type {number} */ i) =>
      byClass[i].images ? byClass[i].right / byClass[i].images : 2;
    const order = [...classes.keys()].filter((i) =>
      setting("class") ? setting("class") === `${i}` : isSearched(classes[i]),
    );
    if (setting("sort") !== "name") order.sort((a, b) => recall(a) - recall(b));
    const shown = content.standIns
      ? "typical training examples"
      : "prototypes, which are typical examples that the model draws";
    return [
      content.galleries && note(`Each class is shown by some of its ${shown}. `, content.warning),
      setting("class") && h("a", { href: address({ class: null }) }, "All classes"),
      paged(order, (label) => classPanel(label, byClass[label], pairs), "panels"),
    ];
  },
};
