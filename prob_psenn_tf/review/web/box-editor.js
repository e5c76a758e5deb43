// Draws, moves and resizes the boxes on a photo, by mouse, pen or touch.

import { boxStyle, inPixels, inShares, photoWith } from "./boxes.js";
import { html, markButton } from "./elements.js";
import { allMarks, describeMark, markId, setMark, withdraw } from "./marks.js";
import { baseName } from "./text.js";

/** @import { Box, Item, Mark } from "./page.d.ts" */

/** In screen pixels. A shorter drag was a click, and a smaller box a slip. */
const LEAST_DRAG = 6;

/** How many times its short side a photo's long one may be. A longer photo is squeezed to this. */
const LONGEST = 2;

/** The sides of a box that each of its corners moves. @type {Record<string, number[]>} */
const CORNERS = {
  "top left": [0, 1],
  "top right": [2, 1],
  "bottom left": [0, 3],
  "bottom right": [2, 3],
};

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

/** @param {Box} box @param {number[]} sides @param {number[]} shift across and down @returns {Box} */
function moved(box, sides, shift) {
  const isWhole = sides.length === box.length;
  const steps = shift.map((step, axis) =>
    isWhole ? clamp(step, -box[axis], 1 - box[axis + 2]) : step,
  );
  const [x0, y0, x1, y1] = box.map((share, side) =>
    sides.includes(side) ? clamp(share + steps[side % 2], 0, 1) : share,
  );
  return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
}

/** Long and nearly upright, as to scroll. @param {number} across @param {number} down @param {number} height */
function isSwipe(across, down, height) {
  return Math.abs(down) > Math.max(3 * Math.abs(across), height / 4);
}

/**
 * Follows the pointer that has just gone down. Nothing is saved unless it is dragged and let go.
 * @param {PointerEvent} start @param {HTMLElement} photo @param {HTMLElement} outline
 * @param {Box} box @param {number[]} sides @param {(box: Box) => void} save
 */
function drag(start, photo, outline, box, sides, save) {
  const { width, height } = photo.getBoundingClientRect();
  const ended = new AbortController();
  /** @param {PointerEvent} event */
  const shiftOf = (event) => [event.pageX - start.pageX, event.pageY - start.pageY];
  /** @param {PointerEvent} event */
  const boxAt = (event) =>
    moved(
      box,
      sides,
      shiftOf(event).map((step, axis) => step / [width, height][axis]),
    );
  const isNew = box[0] === box[2];
  const cancel = () => {
    ended.abort();
    if (isNew) outline.remove();
    else outline.setAttribute("style", boxStyle(box));
  };
  /** @param {PointerEvent} event */
  const finish = (event) => {
    ended.abort();
    const [left, top, right, bottom] = boxAt(event);
    const size = Math.min((right - left) * width, (bottom - top) * height);
    const [across, down] = shiftOf(event);
    const isScroll = isNew && event.pointerType === "touch" && isSwipe(across, down, height);
    const isMeant = Math.min(Math.hypot(across, down), size) >= LEAST_DRAG && !isScroll;
    if (isMeant) save(boxAt(event));
    else cancel();
    if (isScroll) scrollBy({ top: -down, behavior: "smooth" });
  };
  const { signal } = ended;
  photo.setPointerCapture(start.pointerId);
  photo.addEventListener(
    "pointermove",
    (event) => outline.setAttribute("style", boxStyle(boxAt(event))),
    { signal },
  );
  photo.addEventListener("pointerup", finish, { signal });
  photo.addEventListener("pointercancel", cancel, { signal });
  addEventListener("keydown", (event) => event.key === "Escape" && cancel(), { signal });
}

/** @param {Item} item @param {Mark["action"]} action */
export function boxesOn(item, action) {
  const isOwn = (/** @type {Mark} */ mark) =>
    mark.file === item.name && ["", item.split].includes(mark.split);
  return allMarks().filter((mark) => mark.action === action && isOwn(mark));
}

/** A photo on which each drag adds a box of that action. @param {Item} item @param {Mark["action"]} action */
export function boxEditor(item, action) {
  /** @param {Mark} mark @returns {(box: Box) => void} */
  const saving = (mark) => (box) =>
    setMark(
      { ...mark, id: markId(mark), box: inPixels(item, box) },
      `${baseName(item.name)}: ${describeMark(mark)}`,
    );

  /** @type {Map<Element, Mark>} */
  const marksByOutline = new Map();
  for (const mark of boxesOn(item, action)) {
    const corners = Object.keys(CORNERS).map((corner) => html("i", { class: corner }));
    marksByOutline.set(html("span", { style: boxStyle(inShares(item, mark.box)) }, corners), mark);
  }
  const photo = photoWith(item, [...marksByOutline.keys()]);
  photo.classList.add("editor");
  const [width, height] = item.size ?? [1, 1];
  photo.style.setProperty("--shape", String(clamp(width / height, 1 / LONGEST, LONGEST)));
  // Else Chromium takes a quick drag for a fling, and spends the next tap on stopping that.
  photo.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  photo.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    event.preventDefault();
    const target = /** @type {HTMLElement} */ (event.target);
    const outline = target.closest("span");
    const mark = outline && marksByOutline.get(outline);
    if (outline && mark) {
      const sides = CORNERS[target.className] ?? [0, 1, 2, 3];
      drag(event, photo, outline, inShares(item, mark.box), sides, saving(mark));
      return;
    }
    const shown = photo.getBoundingClientRect();
    const x = (event.clientX - shown.left) / shown.width;
    const y = (event.clientY - shown.top) / shown.height;
    const id = `box ${Date.now()} ${Math.random()}`;
    const drawn = photo.appendChild(html("span", { style: boxStyle([x, y, x, y]) }));
    const newMark = { id, file: item.name, split: item.split, action, label: "", box: "" };
    drag(event, photo, drawn, [x, y, x, y], [2, 3], saving(newMark));
  });

  const last = [...marksByOutline.values()].at(-1);
  const remove =
    last && markButton(`remove ${markId(last)}`, "Remove the box", () => withdraw(last));
  return html("div", { class: "editing" }, photo, html("div", { class: "buttons" }, remove));
}
