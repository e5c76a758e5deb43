// What it costs in false alarms to find more of one class.

import { changeSettings, setting } from "./address.js";
import { lineChart } from "./charts.js";
import { classNames, content } from "./content.js";
import { menu, slider } from "./controls.js";
import { commandLine, headline, lead, note, section } from "./elements.js";
import { percent } from "./text.js";

/** @import { View } from "./page.d.ts" */

/** In percent. The slider has the same steps for every class. */
const SHARES = [50, 60, 70, 75, 80, 85, 90, 95, 98, 99];

function chosenClass() {
  const asked = content.sensitivities.find(({ label }) => String(label) === setting("class"));
  return asked ?? content.sensitivities[0];
}

function chosenShare() {
  if (SHARES.includes(Number(setting("find")))) return Number(setting("find"));
  return Math.min(90, Math.round(100 * (chosenClass().steps.at(-1)?.share ?? 1)));
}

function controls() {
  const options = content.sensitivities.map(({ label }) => ({
    value: String(label),
    text: classNames[label],
  }));
  const texts = SHARES.map((share) => `${share}%`);
  return [
    menu("Class", "class", options),
    slider("find", "Find at least: ", texts, SHARES.indexOf(chosenShare()), (position) =>
      changeSettings({ find: SHARES[position] }, { writeLater: true }),
    ),
  ];
}

function body() {
  const { label, curve, steps } = chosenClass();
  const step = steps.find(({ share }) => Math.round(100 * share) === chosenShare());
  const wanted = `${chosenShare()}% of “${classNames[label]}”`;
  const most = steps.at(-1)?.share;
  const axis = { title: "False alarms", first: "0%", last: "100%" };
  return [
    step
      ? [
          lead(`To find ${wanted}, with 90% confidence, the model gives that answer more readily.`),
          headline(
            ["The probability from which it does", step.threshold.toPrecision(2)],
            ["False alarms, among the other classes' images", percent(step.falseAlarms)],
          ),
          commandLine(step.flag),
        ]
      : lead(
          `There are too few held-out examples to promise ${wanted}. `,
          most !== undefined && `They are enough for ${percent(most, 0)}.`,
        ),
    section(
      "The share found against the false alarms",
      note(
        "This is the ROC curve of the held-out answers. ",
        step && "The ring is the promise, which lies under the curve to leave room for chance.",
      ),
      lineChart({ Found: curve }, axis, step && { across: step.falseAlarms, share: step.share }),
    ),
  ];
}

/** @type {View} */
export const sensitivityView = {
  title: "Sensitivity",
  available: content.sensitivities.length > 0,
  controls,
  body,
};
