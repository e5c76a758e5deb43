// Builds elements. A string only ever becomes text, whatever a file or a class is called.

/** @import { Attributes, Child } from "./page.d.ts" */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Element} element @param {Child[]} children */
function appendChildren(element, children) {
  for (const child of children) {
    if (Array.isArray(child)) appendChildren(element, child);
    else if (child) element.append(child);
  }
}

/** @param {Element} element @param {Attributes} attributes */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  appendChildren(element, children);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  appendChildren(element, children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function replaceChildren(element, ...children) {
  element.replaceChildren();
  appendChildren(element, children);
}

/** The large sentence that opens a view. @param {Child[]} text */
export function lead(...text) {
  return html("p", { class: "lead" }, text);
}

/** @param {Child[]} text */
export function note(...text) {
  return html("p", { class: "note" }, text);
}

/** @param {string} text */
export function warning(text) {
  return html("p", { class: "warning" }, text);
}

/** @param {string} href @param {Child} text */
export function link(href, text) {
  return html("a", { href }, text);
}

/** @param {Child[]} children @returns {Child[]} */
export function commaSeparated(children) {
  return children.map((child, position) => [position > 0 && ", ", child]);
}

/** @param {Child} title @param {Child[]} children */
export function section(title, ...children) {
  return html("section", {}, html("h2", {}, title), children);
}

/**
 * Large numbers, each with what it is.
 * @param {([title: string, value: string] | false)[]} entries
 */
export function headline(...entries) {
  const boxes = entries
    .filter((entry) => entry !== false)
    .map(([title, value]) => html("div", {}, html("dt", {}, title), html("dd", {}, value)));
  return html("dl", { class: "headline" }, boxes);
}

/**
 * On a phone, a wide table becomes a list in which each value follows its title.
 * @param {"th" | "td"} tag @param {Child[]} values @param {string[]} titles
 */
function tableRow(tag, values, titles = []) {
  const cells = values.map((value, column) => html(tag, { "data-title": titles[column] }, value));
  return html("tr", {}, cells);
}

/** @param {string[]} header @param {Child[][]} rows */
export function table(header, rows) {
  const head = html("thead", {}, tableRow("th", header));
  const body = html("tbody", {}, ...rows.map((row) => tableRow("td", row, header)));
  return html(
    "div",
    { class: "scroll", tabindex: 0 },
    html("table", { class: header.length > 3 && "wide" }, head, body),
  );
}

/**
 * @param {string} id
 * @param {Child} text
 * @param {() => void} onclick
 * @param {Attributes} attributes
 */
export function button(id, text, onclick, attributes = {}) {
  return html("button", { type: "button", id, onclick, ...attributes }, text);
}

/**
 * A button that changes a mark. The second click of a double click was meant for whatever lay there
 * before, so it does nothing.
 * @param {string} id
 * @param {Child} text
 * @param {() => void} onclick
 * @param {Attributes} attributes
 */
export function markButton(id, text, onclick, attributes = {}) {
  /** @param {Event} event */
  const onFirstClick = (event) => /** @type {MouseEvent} */ (event).detail < 2 && onclick();
  return html("button", { type: "button", id, onclick: onFirstClick, ...attributes }, text);
}

/** A command, which breaks only between its words. @param {string} text */
export function commandLine(text) {
  const words = text
    .split(" ")
    .map((word, place) => [place > 0 && " ", html("span", { class: "word" }, word)]);
  return html("pre", {}, words);
}
