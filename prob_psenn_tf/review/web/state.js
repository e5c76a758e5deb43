// The page's data, and its state, all of which lives in the address.

/** @type {Content} */
const content = JSON.parse(byId("content").textContent);
/** @type {string[]} */
const pictures = JSON.parse(byId("pictures").textContent);
const { items, classes } = content;

/** Each score's name, and what it says. @type {Record<string, [string, string]>} */
const SCORES = {
  total: ["Doubt", "From 0, when one class has all the probability, to 1, when all share it."],
  aleatoric: ["Doubt from the image", "The part of the doubt that more examples would not remove."],
  epistemic: ["Doubt from the model", "The rest of the doubt: its prototypes disagree."],
  explanation_aleatoric: ["Ambiguity", "From 0 to 1: how far another class is just as near."],
  explanation_epistemic: [
    "Unfamiliarity",
    "The share of the training images that are nearer to their class. About 0.5 is usual.",
  ],
  encoding: ["Doubt from the encoding", "From 0 to 1: how far the image's sampled codes disagree."],
  encoding_share: ["Share of the encoding", "That doubt, as a share of all the doubt."],
  novelty: ["Novelty", "How unlike the training images it is. They average 0, and few pass 4."],
};

const itemByName = new Map(items.map((item, index) => [item.name, index]));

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

/** Of another view. The rate and the split carry over. @param {Changes} settings */
function freshAddress(settings) {
  return address(
    { rate: setting("rate"), split: setting("split"), ...settings },
    new URLSearchParams(),
  );
}

let pendingAddress = 0;

function writeAddress() {
  clearTimeout(pendingAddress);
  pendingAddress = 0;
  history.replaceState(history.state, "", address({}));
}

/**
 * Changes the state without adding to the history.
 * @param {Changes} changes
 * @param {boolean} rapid for a slider, as browsers limit how often the address may be written
 */
function change(changes, rapid = false) {
  state = new URLSearchParams(address(changes).slice(1));
  if (rapid) pendingAddress ||= setTimeout(writeAddress, 500);
  else writeAddress();
  render();
}

/** The split that figures are on: by default the last, which is the test split if there is one. */
function chosenSplit() {
  const names = Object.keys(content.splits);
  return names.find((name) => name === setting("split")) ?? names[names.length - 1];
}

/** The index of the chosen error rate, or 0 if the model can promise none. */
function rateIndex() {
  const index = content.rates.indexOf(Number(setting("rate")));
  return index < 0 ? Math.max(0, content.rates.indexOf(content.rate ?? -1)) : index;
}

/** @param {Item} item */
function isAside(item) {
  return item.answeredFrom > rateIndex();
}

/** @param {Item} item */
function isSuspect(item) {
  return (item.doubt?.[1] ?? 0) > 0.5;
}

/** @param {Item} item */
function isWrong(item) {
  return item.label !== null && item.label !== item.top[0][0];
}
