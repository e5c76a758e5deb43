// Parts: the small regions by which the model knows each class.

/** @param {Part} part */
function ignoreButton(part) {
  const file = content.pictureNames[part.crops[0]];
  /** @type {Mark} */
  const mark = { file, split: "", action: "ignore", label: "", box: part.box };
  const [key, isMarked] = [keyOf(mark), marks.has(keyOf(mark))];
  const onclick = () =>
    setMark(
      key,
      isMarked ? undefined : mark,
      isMarked ? "A part is used again" : "A part is to be ignored",
    );
  const text = isMarked ? "To be ignored" : "Ignore this";
  return button(`ignore${part.crops[0]}`, text, onclick, { "aria-pressed": `${isMarked}` });
}

/** @param {number} label @param {number} crops */
function partRows(label, crops) {
  return content.parts?.[label].map((part) =>
    h(
      "div",
      { class: "part" },
      h(
        "div",
        { class: "buttons" },
        h("h3", {}, `Weight ${part.weight.toFixed(1)}`),
        content.labelled && part.box && ignoreButton(part),
      ),
      strip(part.crops.slice(0, crops).map((place) => tile(place))),
    ),
  );
}

/** @type {View} */
const partsView = {
  title: "What it relies on",
  available: content.parts !== undefined,
  controls: () => searchBox("Class name"),
  body: () => [
    h(
      "p",
      { class: "lead" },
      "Each row is one thing that the model looks for, cut from training photos.",
    ),
    note(
      "The weight is how much it usually speaks for its class: each 0.7 doubles the odds. ",
      "If a row shows a tag, a ruler or anything else that should not count, mark it to be ignored, ",
      "and train again with the corrections. The first crop is then pasted onto every class.",
    ),
    content.warning && h("p", { class: "warning" }, content.warning),
    paged(
      [...classes.keys()].filter((label) => isSearched(classes[label])),
      (label) => h("article", {}, h("h2", {}, classLink(label)), partRows(label, 8)),
      "wide-panels",
    ),
  ],
};

/** @param {Item} item @param {NonNullable<Sighting["box"]>} box */
function enlarged(item, [left, top, right, bottom]) {
  const viewBox = `${left} ${top} ${right - left} ${bottom - top}`;
  const href = `data:image/webp;base64,${pictures[item.picture]}`;
  const image = svg("image", { href, width: 1, height: 1, preserveAspectRatio: "none" });
  return svg("svg", { class: "crop", viewBox, role: "img", "aria-label": "This part" }, image);
}

/** The photograph, with a numbered box on each part. @param {Item} item @param {Sighting[]} found */
function boxed(item, found) {
  const boxes = found.map(({ box }) => {
    if (!box) return null;
    const [left, top, right, bottom] = box.map((share) => 100 * share);
    const style = `left:${left}%;top:${top}%;width:${right - left}%;height:${bottom - top}%`;
    const here = [...found.keys()].filter((k) => `${found[k].box}` === `${box}`);
    return h("span", { style }, h("b", {}, here.map((k) => k + 1).join(", ")));
  });
  return h("div", { class: "boxed" }, picture(item.picture, ""), boxes);
}

/** The answer's parts, the runner-up's and the label's. @param {Item} item */
function partSections(item) {
  return item.parts?.map(({ label, found }, rank) => {
    const rows = found.map(({ part, weight, box, match }, k) => [
      h(
        "h3",
        {},
        `${k + 1}. ${match ?? "not found"}, weight ${weight > 0 ? "+" : ""}${weight.toFixed(1)}`,
      ),
      strip([
        box ? enlarged(item, box) : h("span", { class: "crop" }, "not in this photo"),
        h("span", { class: "like" }, box ? "looks like" : "should look like"),
        content.parts?.[label][part].crops.slice(0, 4).map((place) => tile(place)),
      ]),
    ]);
    const role = ["The answer", "The runner-up"][rank] ?? "Its label";
    return section(
      [`${role}: `, classLink(label)],
      rank === 0 &&
        note("The weights add up to its lead over the runner-up. Each 0.7 doubles the odds."),
      h(
        "div",
        { class: `subject series${Math.min(rank, 1)}` },
        boxed(item, found),
        h("div", {}, rows),
      ),
    );
  });
}
