// Corrections: kept in the browser's storage, and downloaded for `train --corrections`.

const STORAGE_KEY = `prob-psenn marks ${content.formatVersion} ${content.id}`;

let storageWorks = true;

/** @returns {Map<string, Mark>} */
function storedMarks() {
  try {
    return new Map(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]"));
  } catch {
    storageWorks = false;
    return new Map();
  }
}

let marks = storedMarks();

/** @param {Item} item */
function markOf(item) {
  return marks.get(`${item.split}/${item.name}`);
}

/** @param {Item} item @param {string | null | undefined} label undefined removes the mark */
function setMark(item, label) {
  if (storageWorks) marks = storedMarks(); // Another tab may have added some.
  if (label === undefined) marks.delete(`${item.split}/${item.name}`);
  else marks.set(`${item.split}/${item.name}`, [item.name, item.split, label]);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...marks]));
  } catch {
    storageWorks = false;
  }
}

/** @param {Mark} mark */
function markText(mark) {
  return mark[2] === null ? "Marked: drop" : `Marked as ${mark[2]}`;
}

/** Quotes a cell, and guards text that a spreadsheet would run as a formula. @param {string} text */
function csvCell(text) {
  const guarded = /^(?![+-]?[\d.]+$)[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\n\r]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

function downloadMarks() {
  const earlier = content.corrections.filter(([file, split]) => !marks.has(`${split}/${file}`));
  const rows = [...earlier, ...marks.values()].map(([file, split, label]) =>
    [file, split, label === null ? "drop" : "relabel", label ?? ""].map(csvCell).join(","),
  );
  // The byte-order mark tells Excel that this is UTF-8.
  const text = ["\ufefffile,split,action,label", ...rows, ""].join("\r\n");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  h("a", { href, download: "corrections.csv" }).click();
}

/** @param {Item} item */
function markMenu(item) {
  const mark = markOf(item);
  const own = classes[item.label ?? item.top[0][0]];
  /** @type {[string | null | undefined, string][]} */
  const choices = [
    [undefined, `Keep the label ${own}`],
    [null, "Drop this image"],
  ];
  for (const name of classes) if (name !== own) choices.push([name, `Relabel as ${name}`]);
  const options = choices.map(([label, text], value) =>
    h("option", { value, selected: label === mark?.[2] }, text),
  );
  const onchange = (/** @type {Event} */ event) => {
    setMark(item, choices[Number(valueIn(event))][0]);
    renderView();
  };
  return h("label", {}, "Correction", h("select", { name: "mark", onchange }, options));
}

/** @type {View} */
const correctionsView = {
  title: "Corrections",
  available: content.labelled,
  listed: () => itemsWhere((item) => markOf(item) !== undefined),
  body: () => [
    h(
      "p",
      { class: "lead" },
      `${count(marks.size, "image")} marked. Open any image to relabel or drop it.`,
    ),
    note(
      "Download the marks, and train with ",
      h("code", {}, "--corrections=corrections.csv"),
      ". Your files stay as they are. ",
      content.corrections.length > 0 &&
        `The download includes the ${count(content.corrections.length, "correction")} that this model trained with. `,
      storageWorks
        ? "The marks are kept in this browser, and do not travel with the page."
        : "This browser does not keep the marks, so download them before you leave.",
    ),
    h(
      "button",
      { type: "button", class: "primary", onclick: downloadMarks },
      "Download corrections.csv",
    ),
    grid(correctionsView.listed?.() ?? []),
  ],
};
