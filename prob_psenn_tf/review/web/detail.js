// One image's explanation, in a dialog.

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

/** @param {Tile[]} tiles */
function distanceStrip(tiles) {
  return strip(tiles.map(([place, distance]) => tile(place, `distance ${distance}`)));
}

/** What a model that never saw the image makes of its label. @param {Item} item */
function opinion(item) {
  const [other, suspicion] = item.doubt ?? [0, 0];
  const [own, says] = [item.label ?? 0, "A model that never saw this image says "];
  return isSuspect(item)
    ? [
        says,
        h("strong", {}, classLink(other)),
        `, with ${percent(suspicion)} against its label, `,
        classLink(own),
        ".",
      ]
    : [
        says,
        h("strong", {}, classLink(own)),
        `, its label, with ${percent(1 - suspicion)} against `,
        classLink(other),
        ".",
      ];
}

/** @param {number} index */
function verdict(index) {
  const item = items[index];
  const [[answer, probability], [rival, second]] = item.top;
  const [mark, twins, isJudged] = [markOf(item), twinsOf(item), item.trained && item.doubt];
  const says = [
    "The model says ",
    h("strong", {}, classLink(answer)),
    `, with ${percent(probability)}. `,
  ];
  const label = isWrong(item)
    ? ["✗ It is labelled ", classLink(item.label ?? 0), ". "]
    : "✓ That is its label. ";
  const links = twins
    .slice(0, 5)
    .map((other, k) => [
      k > 0 && ", ",
      h("a", { href: address({ image: other }) }, `${items[other].name} (${items[other].split})`),
    ]);
  return [
    h("p", { class: "lead" }, isJudged ? opinion(item) : says),
    h(
      "p",
      {},
      isJudged && [says, "It trained on this image, so that proves little. "],
      !isJudged && !mark && item.label !== null && label,
      "The runner-up is ",
      classLink(rival),
      `, at ${percent(second)}. `,
      isAside(item) && "The model sets it aside for a person. ",
    ),
    twins.length > 0 && h("p", {}, `It has ${count(twins.length, "duplicate")}: `, links, "."),
    mark && h("p", { class: "badge marked" }, `Your mark: ${markText(item, mark)}`),
    content.labelled && markControls(index),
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
    h("div", {}, h("h3", {}, classLink(row.label)), distanceStrip(tiles));
  const standIns = note(
    "A prototype is a typical example of a class. The smaller its distance, the more alike the image is. ",
    content.standIns && "Each is shown by the training example that is nearest to it.",
  );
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
  const rows = content.scores.map((name, i) => [...SCORES[name], scores[i].toFixed(2)]);
  const chart = near?.[0].distances && [
    note("A dot for each prototype. Where rows overlap, the explanation is ambiguous."),
    distanceChart(near),
  ];
  const measures = h("div", { class: "words" }, table(["Measure", "Meaning", "Value"], rows));
  return h("section", {}, details("Details: how sure it is", chart, measures));
}

/** Opens the next or the previous image of the view. @param {number} step */
function moveOn(step) {
  const listed = currentView().listed?.() ?? [];
  const next = listed[listed.indexOf(Number(setting("image"))) + step];
  if (next !== undefined) change({ image: next });
}

/** The index of the image in the dialog, as the address has it. */
let imageShown = "";

function renderDetail() {
  const [before, index] = [imageShown, Number(setting("image"))];
  const item = setting("image") && items[index];
  imageShown = item ? setting("image") : "";
  if (!item) {
    dialog.close();
    return document.getElementById(`item${before}`)?.focus();
  }
  const [focused, top] = [dialog.open && document.activeElement?.id, dialog.scrollTop];
  refill(
    dialog,
    h(
      "header",
      {},
      h("h2", { id: "detail-title" }, item.name, h("small", {}, ` ${item.split}`)),
      button("Previous", "←", () => moveOn(-1), { "aria-label": "Previous" }),
      button("Next", "→", () => moveOn(1), { "aria-label": "Next" }),
      button("Close", "✕", closeDetail, { "aria-label": "Close" }),
    ),
    h(
      "div",
      { class: "subject" },
      !item.parts && picture(item.picture, item.name),
      h("div", {}, verdict(index)),
    ),
    partSections(item),
    item.classes && prototypeSections(item.classes),
    item.contributions && conceptSection(item.contributions),
    heatMaps(item),
    sureness(item),
  );
  if (!dialog.open) dialog.showModal();
  (document.getElementById(focused || "Close") ?? byId("Close")).focus({ preventScroll: true });
  dialog.scrollTop = before === imageShown ? top : 0;
}

/** Goes back where opening it was a step, so that Back has no step that does nothing. */
function closeDetail() {
  if (history.state?.overItsView) history.back();
  else change({ image: null });
}

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDetail();
});

dialog.addEventListener("close", () => !dialog.open && imageShown && change({ image: null }));

dialog.addEventListener("click", (event) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const outside =
    event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (event.target === dialog && outside) closeDetail();
  const link = event.target instanceof Element && event.target.closest("a");
  const image = link && new URLSearchParams(link.hash.slice(1)).get("image");
  if (!image) return;
  event.preventDefault(); // As the arrows do, so that one Back always leaves the dialog.
  change({ image });
});

dialog.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.metaKey || event.target instanceof HTMLSelectElement) return;
  event.preventDefault();
  moveOn(step);
});
