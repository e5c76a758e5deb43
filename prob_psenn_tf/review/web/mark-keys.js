// The keys that mark an image and move on to the next. They act only on what is seen to be chosen.

import { changeSettings, setting } from "./address.js";
import { focusCard } from "./cards.js";
import { content, items } from "./content.js";
import { isDialogOpen, stepDialog } from "./dialog.js";
import { MARK_COMMANDS, runMarkCommand } from "./mark-buttons.js";
import { lastMarkMessage, markOf, say, undo } from "./marks.js";
import { revealEntry } from "./paging.js";
import { listedSuspects, suspectsView } from "./suspects-view.js";
import { baseName } from "./text.js";
import { currentView } from "./views.js";

/** @import { MarkCommand } from "./page.d.ts" */

/** The suspect's card that has the focus, if its middle is on the screen. */
function chosenSuspect() {
  const card = document.activeElement?.closest("[data-item]");
  if (!card) return undefined;
  const { top, bottom } = card.getBoundingClientRect();
  const middle = (top + bottom) / 2;
  return middle > 0 && middle < innerHeight ? Number(card.getAttribute("data-item")) : undefined;
}

/** @param {number} index */
function chooseSuspect(index) {
  revealEntry(listedSuspects().indexOf(index));
  focusCard(index);
  document.activeElement?.closest("[data-item]")?.scrollIntoView({ block: "nearest" });
}

/** After `index`, or else from the start. @param {number} [index] */
function nextUndecidedSuspect(index) {
  const suspects = listedSuspects();
  const start = index === undefined ? 0 : suspects.indexOf(index) + 1;
  return [...suspects.slice(start), ...suspects].find((other) => !markOf(items[other]));
}

/** Returns whether it made the mark. @param {MarkCommand} command @param {number} index */
function markUndecided(command, index) {
  if (!markOf(items[index])) return runMarkCommand(command, items[index]);
  say(`${baseName(items[index].name)} has a mark already. Its buttons change that.`);
  return false;
}

/** @param {MarkCommand} command */
function markInDialog(command) {
  if (markUndecided(command, Number(setting("image"))) && !stepDialog(1)) {
    say(`${lastMarkMessage()}. That was the last one.`);
  }
}

/** @param {MarkCommand} command */
function markInList(command) {
  const index = chosenSuspect();
  if (index !== undefined && !markUndecided(command, index)) return;
  const next = nextUndecidedSuspect(index);
  if (next === undefined) {
    say(`${index === undefined ? "" : `${lastMarkMessage()}. `}Every suspect has a mark.`);
    return;
  }
  if (index === undefined) say("Nothing was marked. The keys now act on the outlined image.");
  chooseSuspect(next);
}

/** The undone image becomes the one that the next key acts on. */
function undoAndReturn() {
  const item = undo();
  if (!item) return;
  const index = items.indexOf(item);
  if (isDialogOpen()) changeSettings({ image: index });
  else if (currentView() === suspectsView) chooseSuspect(index);
}

/** @param {KeyboardEvent} event */
export function handleMarkKey(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || hasModifier || event.repeat || !content.labelled) return;

  const key = event.key.toLowerCase();
  const command = MARK_COMMANDS.find((candidate) => candidate.key === key);
  if (key === "u") undoAndReturn();
  else if (command && isDialogOpen()) markInDialog(command);
  else if (command && currentView() === suspectsView) markInList(command);
}
