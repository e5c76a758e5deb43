// The keys that mark an image and move on to the next.

import { setting } from "./address.js";
import { focusCard } from "./cards.js";
import { content, items } from "./content.js";
import { isDialogOpen, stepDialog } from "./dialog.js";
import { MARK_COMMANDS, runMarkCommand } from "./mark-buttons.js";
import { markOf, undo } from "./marks.js";
import { revealEntry } from "./paging.js";
import { listedSuspects, suspectsView } from "./suspects-view.js";
import { currentView } from "./views.js";

/**
 * The item that a key is meant for: the open one, the focused one, or the first unmarked suspect.
 */
function targetIndex() {
  if (setting("image")) return Number(setting("image"));
  if (currentView() !== suspectsView) return undefined;
  const focused = document.activeElement?.closest("[data-item]")?.getAttribute("data-item");
  if (focused) return Number(focused);
  return listedSuspects().find((index) => !markOf(items[index]));
}

/** @param {number} index */
function focusSuspectAfter(index) {
  const suspects = listedSuspects();
  const nextPosition = suspects.indexOf(index) + 1;
  revealEntry(nextPosition);
  focusCard(suspects[nextPosition]);
}

/** @param {KeyboardEvent} event */
export function handleMarkKey(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || hasModifier || !content.labelled) return;

  const key = event.key.toLowerCase();
  if (key === "u") {
    undo();
    return;
  }
  const command = MARK_COMMANDS.find((candidate) => candidate.key === key);
  const index = targetIndex();
  if (!command || index === undefined || event.repeat) return;

  const wasMarked = runMarkCommand(command, items[index]);
  if (!wasMarked) return;
  if (isDialogOpen()) stepDialog(1);
  else focusSuspectAfter(index);
}
