// Numbers and paths, as the page writes them.

/** @param {number} share */
export function percent(share, digits = 1) {
  return Number.isNaN(share) ? "–" : `${(100 * share).toFixed(digits)}%`;
}

/** Such as "1,200". @param {number} number */
export function withCommas(number) {
  return number.toLocaleString("en");
}

/** Such as "1 image" or "1,200 images". @param {number} number @param {string} noun */
export function quantity(number, noun) {
  const plural = noun.endsWith("s") ? `${noun}es` : `${noun}s`;
  return `${withCommas(number)} ${number === 1 ? noun : plural}`;
}

/** @param {number} number @param {string} digits that number, as it is to be written */
export function withPlusSign(number, digits = String(number)) {
  return number > 0 ? `+${digits}` : digits;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
