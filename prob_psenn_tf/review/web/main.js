// Starts the page, and draws whatever the address says.

import {
  addressOfView,
  addressWith,
  finishPendingWrite,
  onSettingsChange,
  readAddress,
} from "./address.js";
import { addDialogListeners, drawDialog, isDialogOpen } from "./dialog.js";
import { byId, html, replaceChildren } from "./elements.js";
import { focusSelector, focusWithoutScrolling } from "./focus.js";
import { undoBar } from "./mark-buttons.js";
import { handleMarkKey } from "./mark-keys.js";
import { loadMarks, onMarksChange } from "./marks.js";
import { currentView, views } from "./views.js";

/** @import { View } from "./page.d.ts" */

/** The address of the view on show. Opening an image leaves it alone, and so keeps its place. */
let drawnAddress = "";

/** Where each view was left, for Back. @type {Map<string, {scrollTop: number, focus: string}>} */
const placesLeft = new Map();

/** How many steps of the history lie between the view and the image that is open. */
let stepsInDialog = 0;

function addressWithoutImage() {
  return addressWith({ image: null });
}

/** @param {string} name @param {View} view */
function navigationLink(name, view) {
  const attributes = {
    id: `to-${name}`,
    href: addressOfView(name),
    "aria-current": view === currentView() && "page",
  };
  const count = view.countInTitle?.() ?? 0;
  return html("a", attributes, view.title, count > 0 && ` (${count})`);
}

function drawView() {
  const focus = focusSelector();
  const links = Object.entries(views)
    .filter(([, view]) => view.available)
    .map(([name, view]) => navigationLink(name, view));
  replaceChildren(byId("navigation"), links);
  replaceChildren(byId("view"), currentView().body());
  replaceChildren(byId("last-mark"), undoBar("undo"));
  focusWithoutScrolling(focus);
}

function drawAfterSettingsChange() {
  if (drawnAddress !== addressWithoutImage()) {
    drawnAddress = addressWithoutImage();
    drawView();
  }
  drawDialog();
}

function drawAfterMarksChange() {
  drawView();
  drawDialog();
}

/** For a change by a link or by the history, and not by one of the view's own controls. */
function followAddress() {
  placesLeft.set(drawnAddress, { scrollTop: scrollY, focus: focusSelector() });
  readAddress();
  const isSameView = drawnAddress === addressWithoutImage();
  const wasVisited = history.state !== null;
  if (!wasVisited) {
    const canCount = isSameView && (stepsInDialog > 0 || !isDialogOpen());
    history.replaceState({ stepsInDialog: canCount ? stepsInDialog + 1 : 0 }, "");
  }
  stepsInDialog = history.state.stepsInDialog;
  if (isSameView) {
    drawDialog();
    return;
  }
  replaceChildren(byId("controls"), currentView().controls?.());
  drawAfterSettingsChange();
  const place = wasVisited ? placesLeft.get(drawnAddress) : undefined;
  scrollTo(0, place?.scrollTop ?? 0);
  focusWithoutScrolling(place?.focus ?? "");
}

function followOtherTab() {
  loadMarks();
  drawAfterMarksChange();
}

history.scrollRestoration = "manual";
onSettingsChange(drawAfterSettingsChange);
onMarksChange(drawAfterMarksChange);
addDialogListeners();
byId("controls").addEventListener("submit", (event) => event.preventDefault());
addEventListener("click", finishPendingWrite, { capture: true });
addEventListener("keydown", handleMarkKey);
addEventListener("storage", followOtherTab);
addEventListener("hashchange", followAddress);

loadMarks();
followAddress();
