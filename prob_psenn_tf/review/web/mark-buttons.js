// The buttons that mark an image, and the one that undoes a mark.

import { classIndices, classNames, content, items } from "./content.js";
import { button, html, markButton } from "./elements.js";
import { duplicatesOf, isSuspect, labelNameOf, secondOpinionOf } from "./items.js";
import { canUndo, lastMarkMessage, markItem, markOf, undo } from "./marks.js";

/** @import { Item, MarkCommand } from "./page.d.ts" */

export const TEST_CAVEAT =
  "Test images measure the model. Correcting only those that it disagrees with raises its " +
  "accuracy without making it any better, so have all the test labels checked, or none.";

export const MARKS_EXPLAINED =
  (content.oneClass ? "" : "Accept (A) gives a suspect the suggested class. ") +
  "Keep (K) says that its label is right. " +
  "Drop (D) leaves it out of training. U undoes. Your files stay as they are.";

/** @type {MarkCommand[]} */
export const MARK_COMMANDS = [
  { key: "a", title: "Accept", action: "relabel" },
  { key: "k", title: "Keep", action: "keep" },
  { key: "d", title: "Drop", action: "drop" },
];

/** Only a suspect has another class to accept. @param {MarkCommand} command @param {Item} item */
function appliesTo(command, item) {
  return command.action !== "relabel" || isSuspect(item);
}

/** Returns whether it made a mark. @param {MarkCommand} command @param {Item} item */
export function runMarkCommand(command, item) {
  if (!appliesTo(command, item)) return false;
  const newClass = command.action === "relabel" ? secondOpinionOf(item).suggestedClass : undefined;
  return markItem(item, command.action, newClass);
}

/** @param {number} index @param {string} idPrefix @param {MarkCommand[]} offered */
export function markButtons(index, idPrefix, offered = MARK_COMMANDS) {
  const item = items[index];
  const commands = offered.filter((command) => appliesTo(command, item));
  const buttons = commands.map((command) => {
    const id = `${idPrefix}-${command.key}${index}`;
    return markButton(id, command.title, () => runMarkCommand(command, item), {
      "aria-pressed": String(markOf(item)?.action === command.action),
      "aria-keyshortcuts": command.key,
    });
  });
  return html("div", { class: "buttons" }, buttons);
}

/** Choosing in the menu saves nothing, as the arrow keys choose too. @param {Item} item */
export function relabelControls(item) {
  const options = classIndices
    .filter((classIndex) => classIndex !== item.label)
    .map((classIndex) => html("option", { value: classIndex }, classNames[classIndex]));
  const nothing = html("option", { value: "" }, "Choose a class");
  const select = /** @type {HTMLSelectElement} */ (
    html("select", { id: "new-label", "aria-label": "Another label" }, nothing, options)
  );
  const relabel = markButton(
    "relabel",
    "Relabel",
    () => markItem(item, "relabel", Number(select.value)),
    { disabled: true },
  );
  select.addEventListener("change", () => relabel.toggleAttribute("disabled", !select.value));
  return [select, relabel];
}

/** Offers a relabelled item's new label to its copies. @param {Item} item */
export function relabelCopiesButton(item) {
  const mark = markOf(item);
  if (mark?.action !== "relabel") return null;
  const copies = duplicatesOf(item)
    .map((index) => items[index])
    .filter((copy) => !markOf(copy) && labelNameOf(copy) !== mark.label);
  if (copies.length === 0) return null;
  const text = `Relabel its ${copies.length === 1 ? "copy" : "copies"} as ${mark.label} too`;
  return markButton("relabel-copies", text, () => {
    for (const copy of copies) markItem(copy, "relabel", classNames.indexOf(mark.label));
  });
}

/** What was marked last, and the button that undoes it. @param {string} buttonId */
export function undoBar(buttonId) {
  const message = lastMarkMessage();
  if (!message) return null;
  return [html("span", {}, message), canUndo() && button(buttonId, "Undo (U)", undo)];
}
