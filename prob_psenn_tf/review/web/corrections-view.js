// What has been marked, in this round and the earlier ones, and how to train with it.

import { inShares, outline, photoWith } from "./boxes.js";
import { content, items } from "./content.js";
import { downloadCorrections } from "./corrections-file.js";
import { button, commandLine, html, lead, markButton, note } from "./elements.js";
import { itemLink } from "./links.js";
import { allMarks, canStoreMarks, describeMark, isEarlier, markId, withdraw } from "./marks.js";
import { pagedList } from "./paging.js";
import { fileCaption, itemIndexOf, picture } from "./pictures.js";
import { quantity } from "./text.js";

/** @import { Mark, View } from "./page.d.ts" */

const itemIndexById = new Map(
  items.map(({ name, split }, index) => [markId({ file: name, split, box: "" }), index]),
);

function markedItems() {
  return allMarks().flatMap((mark) => itemIndexById.get(markId(mark)) ?? []);
}

/** @param {Mark} mark */
function boxedPhoto({ file, box }) {
  const index = itemIndexOf(file);
  const item = index === undefined ? undefined : items[index];
  return box && item?.size ? photoWith(item, outline(inShares(item, box))) : null;
}

/** @param {Mark} mark */
function markCard(mark) {
  const index = itemIndexById.get(markId(mark));
  const item = index === undefined ? undefined : items[index];
  const pictureIndex = mark.picture ?? item?.picture;
  const image =
    boxedPhoto(mark) ?? (pictureIndex !== undefined && picture(pictureIndex, mark.file));
  const card = html(
    "div",
    { class: "card" },
    index === undefined ? image : itemLink(index, image),
    html("strong", {}, describeMark(mark)),
    fileCaption(mark.file),
    isEarlier(mark) && html("span", { class: "badge marked" }, "from an earlier round"),
  );
  const takeBack = markButton(`withdraw ${markId(mark)}`, "Take back", () => withdraw(mark, item));
  return html("div", { class: "suspect" }, card, html("div", { class: "buttons" }, takeBack));
}

function body() {
  const marks = allMarks();
  const { file, train, review } = content.nextRound;
  return [
    lead(`The download holds ${quantity(marks.length, "mark")}. Open any image to add one.`),
    note(
      "Your files stay as they are. ",
      canStoreMarks()
        ? "The marks are kept in this browser, and do not travel with the page."
        : "This browser does not keep the marks, so download them before you leave.",
    ),
    button("download", `Download ${file}`, downloadCorrections, { class: "primary" }),
    note("Then train with them, in the folder that holds that file and your dataset:"),
    commandLine(train),
    note("And write the new model's page:"),
    commandLine(review),
    pagedList(marks, markCard, "suspects"),
  ];
}

/** @type {View} */
export const correctionsView = {
  title: "Corrections",
  available: content.labelled,
  countInTitle: () => allMarks().length,
  listedItems: markedItems,
  body,
};
