// What the model's own checks have found: shortcuts, and how often it looks inside the regions.

import { addressOfView } from "./address.js";
import { content } from "./content.js";
import { html, link, note, section, table, warning } from "./elements.js";
import { adjustment, ignoreButton } from "./ignoring.js";
import { thumbnail } from "./pictures.js";
import { quantity } from "./text.js";

/** @import { Shortcut } from "./page.d.ts" */

/** @param {number} classIndex */
export function shortcutsOf(classIndex) {
  return (content.shortcuts ?? []).filter(({ label }) => label === classIndex);
}

/** @param {Shortcut} shortcut */
function shortcutCard({ label, reason, remedy, picture, box }) {
  const canIgnore = box !== null && content.labelled;
  const words = html(
    "div",
    {},
    html("p", {}, html("strong", {}, reason)),
    note(remedy),
    html(
      "p",
      {},
      link(addressOfView("relies"), "See its parts"),
      canIgnore && [
        ", or ",
        link(addressOfView("regions", { class: label }), "draw where to look"),
      ],
      ".",
    ),
    canIgnore && adjustment(picture, box),
  );
  const example = thumbnail(picture);
  if (canIgnore) example.append(ignoreButton(picture, box));
  return html("article", { class: "shortcut" }, html("div", { class: "strip" }, example), words);
}

export function shortcutSection() {
  if (!content.shortcuts?.length) return null;
  return section(
    `${quantity(content.shortcuts.length, "possible shortcut")}`,
    note(
      "A shortcut gives a class away in these photos and may not in new ones, so the figures below may flatter the model.",
    ),
    content.shortcuts.map(shortcutCard),
  );
}

export function regionSection() {
  if (!content.regions) return null;
  const { summary, header, rows, warning: byChance } = content.regions;
  return section(summary, table(header, rows), byChance && warning(byChance));
}
