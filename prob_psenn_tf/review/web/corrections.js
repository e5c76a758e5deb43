// Making marks, and downloading them for `train --corrections`.

/** @type {Record<string, Mark["action"]>} */
const KEYS = { a: "relabel", k: "keep", d: "drop" };

/** Accept, keep and drop. @param {number} index @param {string} place a prefix for their ids */
function markButtons(index, place) {
  const item = items[index];
  const titles = { a: isSuspect(item) && "Accept", k: "Keep", d: "Drop" };
  const each = Object.entries(titles).map(([key, title]) => {
    const more = {
      "aria-pressed": `${markOf(item)?.action === KEYS[key]}`,
      "aria-keyshortcuts": key,
    };
    return title && button(`${place}-${key}${index}`, title, () => press(index, key), more);
  });
  return h("div", { class: "buttons" }, each);
}

/** Returns whether it made a mark. @param {number} index @param {string} key */
function press(index, key) {
  const item = items[index];
  if (key === "a") return isSuspect(item) && markImage(item, "relabel", item.doubt?.[0]);
  return markImage(item, KEYS[key]);
}

/** Choosing in the menu saves nothing, as the arrow keys choose too. @param {number} index */
function markControls(index) {
  const item = items[index];
  const options = classes.map(
    (name, value) => value !== item.label && h("option", { value }, name),
  );
  const select = /** @type {HTMLSelectElement} */ (
    h("select", { id: "new-label", "aria-label": "Another label" }, options)
  );
  const relabel = button("relabel", "Relabel", () =>
    markImage(item, "relabel", Number(select.value)),
  );
  return [
    item.split === "test" && note(TEST_CAVEAT),
    h("div", { class: "buttons" }, markButtons(index, "detail"), select, relabel),
    h("div", { class: "buttons", "aria-live": "polite" }, lastMark("detail-undo")),
  ];
}

/** The image that a key is meant for: the open one, the focused one, or the first unmarked suspect. */
function keyedItem() {
  if (setting("image")) return Number(setting("image"));
  const card = document.activeElement?.closest("[data-item]")?.getAttribute("data-item");
  if (currentView() !== suspectsView) return undefined;
  return card ? Number(card) : suspectItems().find((index) => !markOf(items[index]));
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !content.labelled) return;
  if (key === "u") return undo();
  const index = keyedItem();
  if (!KEYS[key] || index === undefined || event.repeat || !press(index, key)) return;
  if (dialog.open) return moveOn(1);
  const listed = suspectItems();
  const next = listed.indexOf(index) + 1;
  if (next >= (Number(setting("shown")) || PAGE)) change({ shown: next + PAGE });
  document.getElementById(`item${listed[next]}`)?.focus();
});

/** Quotes a cell, and guards text that a spreadsheet would run as a formula. @param {string} text */
function csvCell(text) {
  const guarded = /^(?![+-]?[\d.]+$)[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\n\r]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

function downloadMarks() {
  readMarks();
  const every = new Map([...content.corrections, ...changes()].map((mark) => [keyOf(mark), mark]));
  const rows = [...every.values()].map(({ file, split, action, label, box }) =>
    [file, split, action, label, box].map(csvCell).join(","),
  );
  // The byte-order mark tells Excel that this is UTF-8.
  const text = ["\ufefffile,split,action,label,box", ...rows, ""].join("\r\n");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  h("a", { href, download: "corrections.csv" }).click();
}

/** @type {View} */
const correctionsView = {
  title: "Corrections",
  available: content.labelled,
  listed: () => itemsWhere((item) => (markOf(item)?.action ?? "keep") !== "keep"),
  body() {
    const marked = correctionsView.listed?.() ?? [];
    const ignored = changes().filter((mark) => mark.box).length;
    const earlier = content.corrections.length;
    return [
      h(
        "p",
        { class: "lead" },
        `${count(marked.length, "image")} marked`,
        ignored > 0 && `, and ${count(ignored, "part")} to ignore`,
        ". Open any image to relabel or drop it.",
      ),
      note(
        "Your files stay as they are. ",
        earlier > 0 &&
          `The download includes the ${count(earlier, "correction")} that this model trained with. `,
        storageWorks
          ? "The marks are kept in this browser, and do not travel with the page."
          : "This browser does not keep the marks, so download them before you leave.",
      ),
      button("download", "Download corrections.csv", downloadMarks, { class: "primary" }),
      note("Then run this, in the folder that holds that file and your dataset:"),
      h(
        "pre",
        {},
        content.retrain ?? "prob-psenn train --dataset=... --corrections=corrections.csv",
      ),
      grid(marked),
    ];
  },
};
