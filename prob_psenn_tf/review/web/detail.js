// One image's explanation, in a dialog.

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

/** @param {Tile[]} tiles */
function distanceStrip(tiles) {
  return strip(tiles.map(([place, distance]) => tile(place, `d = ${distance}`)));
}

/** @param {Item} item */
function verdict(item) {
  const [[answer, probability], [rival, second]] = item.top;
  const rate = content.rates[rateIndex()];
  const sentences = [
    item.label !== null &&
      (isWrong(item) ? `✗ It is labelled ${classes[item.label]}.` : "✓ That is its label."),
    `The runner-up is ${classes[rival]}, at ${percent(second)}.`,
    item.asideFrom <= rateIndex() && `At a rate of ${percent(rate)}, the model sets it aside.`,
    item.doubt &&
      item.doubt[1] > 0.5 &&
      `The model suspects the label: it may be ${classes[item.doubt[0]]}.`,
  ];
  return [
    h(
      "p",
      { class: "lead" },
      "The model says ",
      h("strong", {}, classes[answer]),
      `, with ${percent(probability)}.`,
    ),
    h("p", {}, sentences.filter(Boolean).join(" ")),
    content.labelled && markMenu(item),
  ];
}

/** @param {Item} item */
function heatMaps({ heat, classes: near }) {
  if (!heat || !near) return null;
  const copies = heat.map((place, rank) => tile(place, `Speaks for ${classes[near[rank].label]}`));
  return section("Where it looked", h("div", { class: "strip large" }, copies));
}

/** @param {Nearness[]} near */
function prototypeSections([own, ...rivals]) {
  const group = (/** @type {Nearness} */ row, /** @type {Tile[]} */ tiles) =>
    h("div", {}, h("h3", {}, classes[row.label]), distanceStrip(tiles));
  const standIns =
    content.standIns && note("Each is shown by a stand-in: the training example nearest to it.");
  const real = [own, ...rivals].map((row) => row.neighbours && group(row, row.neighbours));
  const sections = [
    section(
      `Why ${classes[own.label]}: its nearest prototypes`,
      standIns,
      distanceStrip(own.prototypes),
    ),
    section(
      "Why not: the rivals' nearest prototypes",
      h(
        "div",
        { class: "groups" },
        rivals.map((row) => group(row, row.prototypes)),
      ),
    ),
  ];
  const neighbours =
    own.neighbours && section("Nearest training examples", h("div", { class: "groups" }, real));
  return content.warning ? [neighbours, note(content.warning), sections] : [sections, neighbours];
}

/** @param {number[]} contributions */
function conceptSection(contributions) {
  const order = [...contributions.keys()].sort(
    (a, b) => Math.abs(contributions[b]) - Math.abs(contributions[a]),
  );
  const rows = order.map((k) => {
    const concept = content.concepts?.[k];
    const title = `${concept?.name}: ${contributions[k] > 0 ? "+" : ""}${contributions[k]}`;
    return [h("h3", {}, title), strip(concept?.pictures.map((place) => tile(place)) ?? [])];
  });
  return section(
    "Why: what each concept adds to the answer",
    note("Each is shown by the training images that activate it most."),
    rows,
  );
}

/** @param {Item} item */
function sureness({ scores, classes: near }) {
  const rows = content.scores.map((name, i) => [SCORE_NAMES[name], scores[i].toFixed(2)]);
  const chart = near?.[0].distances && [
    note("A dot for each sampled prototype. Where rows overlap, the explanation is ambiguous."),
    distanceChart(near),
  ];
  return section(
    "How sure",
    h("div", { class: "columns" }, chart && h("div", {}, chart), table(["Measure", "Value"], rows)),
  );
}

/** Opens the next or the previous image of the view. @param {number} step */
function moveOn(step) {
  const listed = currentView().listed?.() ?? [];
  const next = listed[listed.indexOf(Number(setting("image"))) + step];
  if (next !== undefined) change({ image: next });
}

function renderDetail() {
  const item = setting("image") && items[Number(setting("image"))];
  if (!item) return dialog.close();
  const button = (
    /** @type {string} */ id,
    /** @type {string} */ text,
    /** @type {() => void} */ onclick,
  ) => h("button", { type: "button", id, "aria-label": id, onclick }, text);
  const focused = dialog.open && document.activeElement?.id;
  refill(
    dialog,
    h(
      "header",
      {},
      h("h2", { id: "detail-title" }, item.name, h("small", {}, ` ${item.split}`)),
      button("Previous", "←", () => moveOn(-1)),
      button("Next", "→", () => moveOn(1)),
      button("Close", "✕", () => dialog.close()),
    ),
    h("div", { class: "subject" }, picture(item.picture, item.name), h("div", {}, verdict(item))),
    item.classes && prototypeSections(item.classes),
    item.contributions && conceptSection(item.contributions),
    heatMaps(item),
    sureness(item),
  );
  if (!dialog.open) dialog.showModal();
  byId(focused || "Close").focus();
}

dialog.addEventListener("close", () => {
  const last = setting("image");
  if (dialog.open || !last) return;
  change({ image: null });
  document.getElementById(`item${last}`)?.focus();
});

dialog.addEventListener("click", (event) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const outside =
    event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (event.target === dialog && outside) dialog.close();
});

dialog.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault(); // In the menu, they would change the mark.
  moveOn(step);
});
