// The split and the error rate, which stay chosen from one view to the next.

import { setting } from "./address.js";
import { content, splitNames } from "./content.js";

/** By default the last, which is the test split if there is one. */
export function chosenSplit() {
  const asked = setting("split");
  return splitNames.includes(asked) ? asked : splitNames[splitNames.length - 1];
}

/** An index in `content.rates`, or 0 if the model can promise no error rate. */
export function chosenRateIndex() {
  const asked = Number(setting("rate"));
  if (content.rates.includes(asked)) return content.rates.indexOf(asked);
  return content.rate === null ? 0 : content.rates.indexOf(content.rate);
}

export function chosenRate() {
  return content.rates[chosenRateIndex()];
}
