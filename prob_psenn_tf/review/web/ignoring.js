// Marks a crop as something to ignore, and then lets its box be adjusted.

import { boxEditor } from "./box-editor.js";
import { content, items } from "./content.js";
import { html, markButton, note } from "./elements.js";
import { latestMark, markId, setMark, withdraw } from "./marks.js";
import { itemIndexOf } from "./pictures.js";

/** @import { Mark } from "./page.d.ts" */

/** @param {number} crop @param {string} box @returns {Mark} */
function markOn(crop, box) {
  const file = content.pictureNames[crop];
  return { file, split: "", action: "ignore", label: "", box, picture: crop };
}

/** @param {number} crop its picture @param {string} box in its file's pixels */
export function ignoreButton(crop, box) {
  const mark = markOn(crop, box);
  const made = latestMark(markId(mark));
  const toggle = () => {
    if (made) return withdraw(made);
    setMark(mark, "The model will learn to ignore this");
    document.getElementById(`adjust${crop}`)?.scrollIntoView({ block: "nearest" });
  };
  const text = made ? "Ignored" : "Ignore this";
  const attributes = { "aria-pressed": String(made !== undefined) };
  return html("div", { class: "buttons" }, markButton(`ignore${crop}`, text, toggle, attributes));
}

/** The crop's photo with its box, once that is ignored. @param {number} crop @param {string} box */
export function adjustment(crop, box) {
  const index = itemIndexOf(content.pictureNames[crop]);
  if (index === undefined || !latestMark(markId(markOn(crop, box)))) return null;
  return html(
    "div",
    { id: `adjust${crop}` },
    note("The box should hold a good piece of the mark. If it does not, drag it or its corners."),
    boxEditor(items[index], "ignore"),
  );
}
