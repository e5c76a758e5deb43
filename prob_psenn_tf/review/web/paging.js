// Long lists show their first entries, and more when asked.

import { changeSettings, setting } from "./address.js";
import { content, items } from "./content.js";
import { html, note } from "./elements.js";
import { focusWithoutScrolling } from "./focus.js";
import { quantity, withCommas } from "./text.js";

/** @import { Child } from "./page.d.ts" */

export const BATCH_SIZE = 120;

function entriesShown() {
  return Number(setting("shown")) || BATCH_SIZE;
}

/** Lengthens the view's list, if it stops short of `position`. @param {number} position */
export function revealEntry(position) {
  if (position >= entriesShown()) changeSettings({ shown: position + BATCH_SIZE });
}

/**
 * The first entries, and a button for more.
 * @template T
 * @param {T[]} entries @param {(entry: T) => Child} draw @param {string} cssClass
 */
export function pagedList(entries, draw, cssClass) {
  const shown = entriesShown();
  const showMore = () => {
    changeSettings({ shown: shown + 2 * BATCH_SIZE });
    const firstNewEntry = `#view .${cssClass} > :nth-child(${shown + 1})`;
    focusWithoutScrolling(`${firstNewEntry}:any-link, ${firstNewEntry} a`);
  };
  return [
    html("div", { class: cssClass }, entries.slice(0, shown).map(draw)),
    entries.length > shown && html("button", { type: "button", onclick: showMore }, "Show more"),
  ];
}

/** Says so if there were more images than the page could keep. */
export function omittedImagesNote() {
  if (items.length >= content.total) return null;
  return note(
    `This page keeps the ${withCommas(items.length)} most informative `,
    `of ${quantity(content.total, "image")}. Its figures, and a review's CSV, cover them all.`,
  );
}
