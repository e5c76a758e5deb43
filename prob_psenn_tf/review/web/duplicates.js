// The images that are copies of each other.

/** The other copies. @param {Item} item */
function twinsOf(item) {
  return item.group === undefined
    ? []
    : itemsWhere((other) => other !== item && other.group === item.group);
}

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
      "Copies are found also when they were saved again, resized, mirrored, turned or brightened, but not when cropped. ",
      "One across splits flatters the accuracy.",
    ),
    limitNote(),
    paged(duplicateGroups(), duplicatePanel, "panels"),
  ],
};
