// The images that are copies of each other.

import { answerCaption, card } from "./cards.js";
import { content, items } from "./content.js";
import { html, lead, note } from "./elements.js";
import { MARK_COMMANDS, markButtons } from "./mark-buttons.js";
import { BATCH_SIZE, omittedImagesNote, pagedList } from "./paging.js";
import { quantity } from "./text.js";

/** @import { Item, View } from "./page.d.ts" */

/** @param {number[]} group @param {"split" | "label"} field */
function countDistinct(group, field) {
  return new Set(group.map((index) => items[index][field])).size;
}

/** Those across splits come first. */
function duplicateGroups() {
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const [index, { group }] of items.entries()) {
    if (group === undefined) continue;
    const members = groups.get(group) ?? [];
    members.push(index);
    groups.set(group, members);
  }
  return [...groups.values()].sort((a, b) => countDistinct(b, "split") - countDistinct(a, "split"));
}

/** @param {Item} item */
function captionWithSplit(item) {
  return answerCaption(item, `split: ${item.split}`);
}

/** @param {number[]} group */
function groupPanel(group) {
  const title = html(
    "h3",
    {},
    countDistinct(group, "split") > 1 ? "Across splits" : "Within a split",
    countDistinct(group, "label") > 1 && ", with different labels",
  );
  const drop = MARK_COMMANDS.filter(({ action }) => action === "drop");
  const cards = group
    .slice(0, BATCH_SIZE)
    .map((index) =>
      html(
        "div",
        { class: "suspect" },
        card(index, captionWithSplit),
        content.labelled && markButtons(index, "copy", drop),
      ),
    );
  return html("article", {}, title, html("div", { class: "grid" }, cards));
}

function body() {
  return [
    lead(`${quantity(content.copies, "duplicate")}, ${content.leaks} of them across splits.`),
    note(
      "Copies are found also when they were saved again, resized, mirrored, turned or brightened, but not when cropped. ",
      "One across splits flatters the accuracy.",
    ),
    omittedImagesNote(),
    pagedList(duplicateGroups(), groupPanel, "panels"),
  ];
}

/** @type {View} */
export const duplicatesView = {
  title: "Duplicates",
  available: true,
  listedItems: () => duplicateGroups().flat(),
  body,
};
