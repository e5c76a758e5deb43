// The file of corrections that `train --corrections` reads.

import { content } from "./content.js";
import { html } from "./elements.js";
import { allMarks, loadMarks } from "./marks.js";

const COLUMNS = /** @type {const} */ (["file", "split", "action", "label", "box"]);

/** Tells Excel that the file is UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

/**
 * Quotes a cell, and guards text that a spreadsheet would run as a formula.
 * @param {string} text
 */
function csvCell(text) {
  const startsLikeFormula = /^[=+\-@\t\r]/.test(text);
  const isNumber = /^[+-]?[\d.]+$/.test(text);
  const guarded = startsLikeFormula && !isNumber ? `'${text}` : text;
  const needsQuotes = /[",;\n\r]/.test(guarded);
  return needsQuotes ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

export function downloadCorrections() {
  loadMarks();
  const rows = allMarks().map((mark) => COLUMNS.map((column) => csvCell(mark[column])));
  const lines = [COLUMNS, ...rows].map((cells) => `${cells.join(",")}\r\n`);
  const file = new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv" });
  html("a", { href: URL.createObjectURL(file), download: content.nextRound.file }).click();
}
