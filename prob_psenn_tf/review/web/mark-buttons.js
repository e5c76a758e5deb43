// The buttons that mark an image, and the one that undoes a mark.

import { classIndices, classNames, items } from "./content.js";
import { button, html } from "./elements.js";
import { isSuspect, secondOpinionOf } from "./items.js";
import { canUndo, lastMarkMessage, markItem, markOf, undo } from "./marks.js";

/** @import { Item, MarkCommand } from "./page.d.ts" */

export const TEST_CAVEAT =
  "Test images measure the model. Correcting only those that it disagrees with raises its " +
  "accuracy without making it any better, so have all the test labels checked, or none.";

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

/** Accept, Keep and Drop. @param {number} index @param {string} idPrefix */
export function markButtons(index, idPrefix) {
  const item = items[index];
  const commands = MARK_COMMANDS.filter((command) => appliesTo(command, item));
  const buttons = commands.map((command) => {
    const id = `${idPrefix}-${command.key}${index}`;
    return button(id, command.title, () => runMarkCommand(command, item), {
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
  const select = /** @type {HTMLSelectElement} */ (
    html("select", { id: "new-label", "aria-label": "Another label" }, options)
  );
  const relabel = () => markItem(item, "relabel", Number(select.value));
  return [select, button("relabel", "Relabel", relabel)];
}

/** What was marked last, and the button that undoes it. @param {string} buttonId */
export function undoBar(buttonId) {
  const message = lastMarkMessage();
  if (!message) return null;
  return [html("span", {}, message), canUndo() && button(buttonId, "Undo (U)", undo)];
}
