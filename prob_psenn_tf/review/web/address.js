// The page's settings, such as the view and its filters. All of them live in the address.

/** @import { SettingChanges } from "./page.d.ts" */

const WRITE_DELAY_MS = 500;

let settings = new URLSearchParams();

/** The timer of a write to the address that is still to come, or 0. */
let pendingWrite = 0;

/** @type {(() => void)[]} */
const listeners = [];

/** Takes the settings from the address, and forgets any that were not yet written to it. */
export function readAddress() {
  cancelPendingWrite();
  settings = new URLSearchParams(location.hash.slice(1));
}

/** Empty if it is not set. @param {string} name */
export function setting(name) {
  return settings.get(name) ?? "";
}

/** @param {URLSearchParams} base @param {SettingChanges} changes */
function withChanges(base, changes) {
  const changed = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === "") changed.delete(name);
    else changed.set(name, String(value));
  }
  return changed;
}

/** The present address, with `changes` made. @param {SettingChanges} changes */
export function addressWith(changes) {
  return `#${withChanges(settings, changes)}`;
}

/**
 * The address of a view. Only the rate and the split carry over to it.
 * @param {string} view @param {SettingChanges} changes
 */
export function addressOfView(view, changes = {}) {
  const wanted = { rate: setting("rate"), split: setting("split"), view, ...changes };
  return `#${withChanges(new URLSearchParams(), wanted)}`;
}

function cancelPendingWrite() {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
}

function writeAddress() {
  cancelPendingWrite();
  history.replaceState(history.state, "", `#${settings}`);
}

export function finishPendingWrite() {
  if (pendingWrite) writeAddress();
}

/**
 * Changes settings without adding to the history. A slider needs `writeLater`, as browsers limit
 * how often the address may be written.
 * @param {SettingChanges} changes
 */
export function changeSettings(changes, { writeLater = false } = {}) {
  settings = withChanges(settings, changes);
  if (!writeLater) writeAddress();
  else if (!pendingWrite) pendingWrite = setTimeout(writeAddress, WRITE_DELAY_MS);
  for (const listener of listeners) listener();
}

/** @param {() => void} listener is called after each `changeSettings` */
export function onSettingsChange(listener) {
  listeners.push(listener);
}
