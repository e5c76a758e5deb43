// The dialog that holds an image's explanation: opening it, stepping through images, and closing.

import { changeSettings, setting } from "./address.js";
import { focusCard } from "./cards.js";
import { items } from "./content.js";
import { button, byId, html, replaceChildren } from "./elements.js";
import { explanation } from "./explanation.js";
import { currentView } from "./views.js";

/** @import { Item } from "./page.d.ts" */

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

/** @type {Record<string, number | undefined>} */
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

/** The index of the item in the dialog. @type {number | null} */
let shownIndex = null;

export function isDialogOpen() {
  return dialog.open;
}

/**
 * Opens the view's next image, or its previous one. Returns whether there is one.
 * @param {number} step 1 or -1
 */
export function stepDialog(step) {
  const listed = currentView().listedItems?.() ?? [];
  const position = listed.indexOf(Number(setting("image")));
  const next = position < 0 ? undefined : listed[position + step];
  if (next !== undefined) changeSettings({ image: next });
  return next !== undefined;
}

/** Goes back over the steps that were taken in it, so that Back does not open it again. */
function closeDialog() {
  if (history.state?.stepsInDialog) history.go(-history.state.stepsInDialog);
  else changeSettings({ image: null });
}

/** @param {Item} item */
function dialogHeader(item) {
  return html(
    "header",
    {},
    html("h2", { id: "detail-title" }, item.name, html("small", {}, ` ${item.split}`)),
    button("Previous", "←", () => stepDialog(-1), { "aria-label": "Previous" }),
    button("Next", "→", () => stepDialog(1), { "aria-label": "Next" }),
    button("Close", "✕", closeDialog, { "aria-label": "Close" }),
  );
}

/** The item that the address names, if the page has it. */
function requestedIndex() {
  const index = Number(setting("image"));
  return setting("image") && items[index] ? index : null;
}

/** Opens, redraws or closes it, as the address says. */
export function drawDialog() {
  const previousIndex = shownIndex;
  shownIndex = requestedIndex();
  if (shownIndex === null) {
    dialog.close();
    if (previousIndex !== null) focusCard(previousIndex);
    return;
  }
  const focusedId = dialog.open ? document.activeElement?.id : undefined;
  const scrollTop = shownIndex === previousIndex ? dialog.scrollTop : 0;
  replaceChildren(dialog, dialogHeader(items[shownIndex]), explanation(shownIndex));
  if (!dialog.open) dialog.showModal();
  const stillThere = focusedId ? document.getElementById(focusedId) : null;
  (stillThere ?? byId("Close")).focus({ preventScroll: true });
  dialog.scrollTop = scrollTop;
}

/** @param {MouseEvent} event */
function closeOnBackdropClick({ target, detail: clicks, clientX: x, clientY: y }) {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const isOutside = x < left || x > right || y < top || y > bottom;
  if (target === dialog && isOutside && clicks < 2) closeDialog();
}

/** @param {KeyboardEvent} event */
function stepOnArrowKey(event) {
  const step = ARROW_STEPS[event.key];
  if (!step || event.altKey || event.metaKey || event.target instanceof HTMLSelectElement) return;
  event.preventDefault();
  stepDialog(step);
}

export function addDialogListeners() {
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    closeDialog();
  });
  dialog.addEventListener("close", () => {
    const wasClosedByBrowser = !dialog.open && shownIndex !== null;
    if (wasClosedByBrowser) changeSettings({ image: null });
  });
  dialog.addEventListener("click", closeOnBackdropClick);
  dialog.addEventListener("keydown", stepOnArrowKey);
}
