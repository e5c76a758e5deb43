// Cards of images, and the view that lists them all.

const PAGE = 120;

/** The indices of some items. @param {(item: Item) => boolean} wanted */
function itemsWhere(wanted) {
  return [...items.keys()].filter((index) => wanted(items[index]));
}

/** @param {Item} item @param {Child} remark */
function answerLines(item, remark = null) {
  const [answer, probability] = item.top[0];
  if (item.trained && isSuspect(item)) return [suspectLines(item), remark && h("span", {}, remark)];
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
    mark?.action === "relabel" ? h("strong", {}, markText(item, mark)) : lines(item),
    fileName(item.name),
    isAside(item) && h("span", { class: "badge" }, "Set aside"),
    mark &&
      h(
        "span",
        { class: "badge marked" },
        mark.action === "relabel" ? "relabelled" : markText(item, mark),
      ),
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
    const next = `#view .${kind} > :nth-child(${shown + 1})`;
    refocus(`${next}:any-link, ${next} a`);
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
    pair: pairKey(item.label ?? -1, item.top[0][0]),
    split: item.split,
    result: isWrong(item) ? "wrong" : "right",
    decision: isAside(item) ? "aside" : "answered",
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
  if (setting("sort")) return found.sort((a, b) => key(items[b]) - key(items[a]));
  const { compare } = new Intl.Collator("en", { numeric: true });
  return found.sort((a, b) => compare(baseName(items[a].name), baseName(items[b].name)));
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
    items.some((item) => item.answeredFrom > 0) &&
      menu("Decision", "decision", [
        ["", "All"],
        ["answered", "Answered"],
        ["aside", "Set aside"],
      ]),
    menu("Sort by", "sort", [
      ["", "File name"],
      ["sure", "Most confident"],
      ["unsure", "Least confident"],
      ...content.scores.map((name) => [name, SCORES[name][0]]),
    ]),
  ],
  body() {
    const found = filteredItems();
    const score = content.scores.indexOf(setting("sort"));
    const [title, meaning] = SCORES[setting("sort")] ?? [];
    const pair = setting("pair")
      .split("-")
      .map((label) => classes[Number(label)]);
    return [
      h(
        "p",
        { class: "note", role: "status" },
        count(found.length, "image"),
        pair.length > 1 && ` in which “${pair[0]}” and “${pair[1]}” are taken for each other`,
      ),
      meaning && note(`${title}: ${meaning}`),
      limitNote(),
      grid(found, (item) =>
        answerLines(item, score >= 0 && `${title} ${item.scores[score].toFixed(2)}`),
      ),
    ];
  },
};
