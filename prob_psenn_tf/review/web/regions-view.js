// Training photos to draw on: where the model should look, or what it should ignore.

import { setting } from "./address.js";
import { boxEditor, boxesOn } from "./box-editor.js";
import { classNames, content, items } from "./content.js";
import { menu } from "./controls.js";
import { html, lead, note } from "./elements.js";
import { indicesWhere } from "./items.js";
import { pagedList } from "./paging.js";
import { fileCaption } from "./pictures.js";
import { quantity } from "./text.js";

/** @import { View } from "./page.d.ts" */

const ADVICE = {
  region:
    "Drag a box around what tells this class, in about five photos. Leave out a class that has nothing to see. ",
  ignore: "Drag a box around a tag, a ruler or whatever should not count. One photo is enough. ",
};

function controls() {
  const classOptions = classNames.map((text, classIndex) => ({ value: String(classIndex), text }));
  return [
    menu("Class", "class", classOptions),
    menu("A box means", "boxes", [
      { value: "", text: "Look here" },
      { value: "ignore", text: "Ignore this" },
    ]),
  ];
}

function body() {
  const classIndex = Number(setting("class"));
  const action = setting("boxes") === "ignore" ? "ignore" : "region";
  const listed = indicesWhere((item) => item.trained && item.label === classIndex);
  const marked = listed.filter((index) => boxesOn(items[index], action).length > 0);
  /** @param {number} index */
  const draw = (index) =>
    html("div", {}, fileCaption(items[index].name), boxEditor(items[index], action));
  return [
    lead(
      `${classNames[classIndex]}: you have drawn on ${marked.length} of ${quantity(listed.length, "training photo")}.`,
    ),
    note(
      ADVICE[action],
      "Drag a box to move it, or a corner to resize it. Then go to Corrections.",
    ),
    pagedList(listed, draw, "editors"),
  ];
}

/** @type {View} */
export const regionsView = {
  title: "Look here",
  available: content.labelled && content.parts !== undefined && items.some((item) => item.trained),
  controls,
  body,
};
