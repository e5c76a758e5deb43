// The views that list images: all of them, those with suspect labels, and the duplicates.

const PAGE = 120;

/** The indices of some items. @param {(item: Item) => boolean} wanted */
function itemsWhere(wanted) {
  return [...items.keys()].filter((index) => wanted(items[index]));
}

/** @param {Item} item @param {Child} remark */
function answerLines(item, remark = null) {
  const [answer, probability] = item.top[0];
  const sign = item.label === null ? "" : isWrong(item) ? "✗ " : "✓ ";
  return [
    h(
      "strong",
      { class: isWrong(item) && "wrong" },
      `${sign}${classes[answer]} ${percent(probability, 0)}`,
    ),
    isWrong(item) && h("span", {}, `labelled ${classes[item.label ?? 0]}`),
    remark && h("span", {}, remark),
  ];
}

/** @param {number} index @param {(item: Item) => Child} lines */
function card(index, lines) {
  const item = items[index];
  const mark = markOf(item);
  return h(
    "a",
    { class: "card", id: `item${index}`, href: address({ image: index }), title: item.name },
    picture(item.picture, ""),
    lines(item),
    fileName(item.name),
    item.asideFrom <= rateIndex() && h("span", { class: "badge" }, "Set aside"),
    mark && h("span", { class: "badge marked" }, markText(mark)),
  );
}

/**
 * The first entries, and a button for more.
 * @template T
 * @param {T[]} entries @param {(entry: T) => Child} draw
 */
function paged(entries, draw, kind = "grid") {
  const shown = Number(setting("shown")) || PAGE;
  const onclick = () => {
    change({ shown: shown + 2 * PAGE });
    byId("view")
      .querySelector(`.${kind} > :nth-child(${shown + 1})`)
      ?.closest("a")
      ?.focus();
  };
  return [
    h("div", { class: kind }, entries.slice(0, shown).map(draw)),
    entries.length > shown && h("button", { type: "button", onclick }, "Show more"),
  ];
}

/** @param {number[]} indices @param {(item: Item) => Child} lines */
function grid(indices, lines = answerLines) {
  return paged(indices, (index) => card(index, lines));
}

function limitNote() {
  const kept = `This page keeps the ${items.length.toLocaleString("en")} most informative`;
  const all = `of ${count(content.total, "image")}. Its figures, and a review's CSV, cover them all.`;
  return items.length < content.total && note(`${kept} ${all}`);
}

/** @param {Item} item */
function passesFilters(item) {
  /** @type {Record<string, string | number>} */
  const own = {
    class: item.label ?? item.top[0][0],
    predicted: item.top[0][0],
    split: item.split,
    result: isWrong(item) ? "wrong" : "right",
    decision: item.asideFrom <= rateIndex() ? "aside" : "answered",
  };
  const matches = Object.keys(own).every(
    (name) => !setting(name) || setting(name) === `${own[name]}`,
  );
  return matches && isSearched(item.name);
}

function filteredItems() {
  const score = content.scores.indexOf(setting("sort"));
  const sign = setting("sort") === "unsure" ? -1 : 1;
  const key = (/** @type {Item} */ item) =>
    score < 0 ? sign * item.top[0][1] : item.scores[score];
  const found = itemsWhere(passesFilters);
  return setting("sort") ? found.sort((a, b) => key(items[b]) - key(items[a])) : found;
}

/** @type {View} */
const imagesView = {
  title: "Images",
  available: true,
  listed: filteredItems,
  controls: () => [
    searchBox("File name"),
    content.labelled && classMenu("Label", "class"),
    classMenu("Answer", "predicted"),
    menu("Split", "split", [
      ["", "All"],
      ...Object.keys(content.splits).map((name) => [name, name]),
    ]),
    content.labelled &&
      menu("Result", "result", [
        ["", "All"],
        ["right", "Right"],
        ["wrong", "Wrong"],
      ]),
    content.rate !== null &&
      menu("Decision", "decision", [
        ["", "All"],
        ["answered", "Answered"],
        ["aside", "Set aside"],
      ]),
    menu("Sort by", "sort", [
      ["", "File name"],
      ["sure", "Most confident"],
      ["unsure", "Least confident"],
      ...content.scores.map((name) => [name, SCORE_NAMES[name]]),
    ]),
  ],
  body() {
    const found = filteredItems();
    const score = content.scores.indexOf(setting("sort"));
    const title = SCORE_NAMES[setting("sort")]?.split(" ")[0].toLowerCase();
    return [
      h("p", { class: "note", role: "status" }, count(found.length, "image")),
      limitNote(),
      grid(found, (item) =>
        answerLines(item, score >= 0 && `${title} ${item.scores[score].toFixed(2)}`),
      ),
    ];
  },
};

function suspectItems() {
  const suspicion = (/** @type {number} */ index) => items[index].doubt?.[1] ?? 0;
  return itemsWhere((item) => (item.doubt?.[1] ?? 0) > 0.5).sort(
    (a, b) => suspicion(b) - suspicion(a),
  );
}

/** @type {View} */
const suspectsView = {
  title: "Suspect labels",
  available: content.labelled,
  listed: suspectItems,
  body: () => [
    h(
      "p",
      { class: "lead" },
      `The model suspects ${count(content.suspects, "label")}, the likeliest first.`,
    ),
    note(
      "Each image was classified by a head that was fitted without it and its duplicates. ",
      "A suspicion is that head's opinion, and a hard image raises one too: look before you correct. ",
      !content.frozenFeatures &&
        "The encoder itself trained on the training split, and may have learnt a wrong label there by heart, so expect misses.",
    ),
    limitNote(),
    grid(suspectItems(), ({ label, doubt }) => [
      h("strong", {}, `labelled ${classes[label ?? 0]}`),
      doubt && h("span", {}, `may be ${classes[doubt[0]]}`),
    ]),
  ],
};

/** Those across splits come first. */
function duplicateGroups() {
  /** @type {Map<number | undefined, number[]>} */
  const groups = new Map();
  for (const index of itemsWhere((item) => item.group !== undefined)) {
    const members = groups.get(items[index].group) ?? [];
    members.push(index);
    groups.set(items[index].group, members);
  }
  return [...groups.values()].sort((a, b) => kinds(b, "split") - kinds(a, "split"));
}

/** @param {number[]} group @param {"split" | "label"} field */
function kinds(group, field) {
  return new Set(group.map((index) => items[index][field])).size;
}

/** @param {number[]} group */
function duplicatePanel(group) {
  const where = kinds(group, "split") > 1 ? "Across splits" : "Within a split";
  const title = h("h3", {}, where, kinds(group, "label") > 1 && ", with different labels");
  const cards = group
    .slice(0, PAGE)
    .map((index) => card(index, (item) => answerLines(item, `split: ${item.split}`)));
  return h("article", {}, title, h("div", { class: "grid" }, cards));
}

/** @type {View} */
const duplicatesView = {
  title: "Duplicates",
  available: true,
  listed: () => duplicateGroups().flat(),
  body: () => [
    h(
      "p",
      { class: "lead" },
      `${count(content.copies, "duplicate")}, ${content.leaks} of them across splits.`,
    ),
    note(
      "Copies are found also when they were saved again or resized, but not when cropped or mirrored. ",
      "One across splits flatters the accuracy.",
    ),
    limitNote(),
    paged(duplicateGroups(), duplicatePanel, "panels"),
  ],
};
