// The page's data, and its state, all of which lives in the address.

/** @type {Content} */
const content = JSON.parse(byId("content").textContent);
/** @type {string[]} */
const pictures = JSON.parse(byId("pictures").textContent);
const { items, classes } = content;

/** @type {Record<string, string>} */
const SCORE_NAMES = {
  total: "Total uncertainty",
  aleatoric: "Aleatoric uncertainty",
  epistemic: "Epistemic uncertainty",
  explanation_aleatoric: "Ambiguity (U_A)",
  explanation_epistemic: "Unfamiliarity (U_E)",
  novelty: "Novelty",
};

let state = new URLSearchParams();

function readAddress() {
  state = new URLSearchParams(location.hash.slice(1));
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} name */
function setting(name) {
  return state.get(name) ?? "";
}

/** The address with `changes` made. @param {Changes} changes */
function address(changes, base = state) {
  const next = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === "") next.delete(name);
    else next.set(name, String(value));
  }
  return `#${next}`;
}

/** Of another view. Only the rate carries over. @param {Changes} settings */
function freshAddress(settings) {
  return address({ rate: setting("rate"), ...settings }, new URLSearchParams());
}

/** Changes the state without adding to the history. @param {Changes} changes */
function change(changes) {
  history.replaceState(null, "", address(changes));
  render();
}

/** The split that figures are on: by default the last, which is the test split if there is one. */
function chosenSplit() {
  const names = Object.keys(content.splits);
  return names.find((name) => name === setting("split")) ?? names[names.length - 1];
}

/** The index of the chosen abstention rate, or -1 if the model has none. */
function rateIndex() {
  const index = content.rates.indexOf(Number(setting("rate")));
  return index < 0 ? content.rates.indexOf(content.rate ?? -1) : index;
}

/** @param {Item} item */
function isWrong(item) {
  return item.label !== null && item.label !== item.top[0][0];
}
