// The menus, the search box and the slider above a view. Each changes a setting.

import { changeSettings, setting } from "./address.js";
import { chosenRateIndex, chosenSplit } from "./choices.js";
import { content, splitNames } from "./content.js";
import { html } from "./elements.js";
import { percent } from "./text.js";

/** @import { MenuOption, SettingChanges } from "./page.d.ts" */

/** @param {Event} event */
function enteredValue(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}

/**
 * A menu for the setting `name`.
 * @param {string} title @param {string} name @param {MenuOption[]} options
 */
export function menu(title, name, options, chosen = setting(name)) {
  const optionElements = options.map(({ value, text }) =>
    html("option", { value, selected: value === chosen }, text),
  );
  /** @param {Event} event */
  const onchange = (event) => changeSettings({ [name]: enteredValue(event), shown: null });
  return html("label", {}, title, html("select", { name, onchange }, optionElements));
}

/**
 * A menu that starts with "All".
 * @param {string} title
 * @param {string} name
 * @param {MenuOption[]} options
 */
export function filterMenu(title, name, options) {
  return menu(title, name, [{ value: "", text: "All" }, ...options]);
}

export function splitOptions() {
  return splitNames.map((name) => ({ value: name, text: name }));
}

export function splitMenu() {
  return splitNames.length > 1 && menu("Split", "split", splitOptions(), chosenSplit());
}

/** @param {string} title @param {SettingChanges} otherChanges that a search makes */
export function searchBox(title, otherChanges = {}) {
  /** @param {Event} event */
  const oninput = (event) =>
    changeSettings({ q: enteredValue(event), shown: null, ...otherChanges });
  const input = html("input", { type: "search", name: "q", value: setting("q"), oninput });
  return html("label", {}, title, input);
}

/** A search replaces the choice of a single class. */
export function classSearchBox() {
  return searchBox("Class name", { class: null });
}

/** Case is ignored, and spaces, dashes and underscores count alike. @param {string} text */
function searchable(text) {
  const lowerCase = text.normalize().toLowerCase();
  return lowerCase.replace(/[\s_-]+/g, " ");
}

/** @param {string} name */
export function matchesSearch(name) {
  return searchable(name).includes(searchable(setting("q")).trim());
}

/**
 * @param {string} id @param {string} title @param {string[]} texts one for each position
 * @param {number} value the position at first @param {(position: number) => void} onmove
 */
export function slider(id, title, texts, value, onmove) {
  const output = html("output", {}, texts[value]);
  const range = { type: "range", id, min: 0, max: texts.length - 1, value };
  const input = html("input", { ...range, "aria-valuetext": texts[value] });
  input.addEventListener("input", (event) => {
    const position = Number(enteredValue(event));
    onmove(position);
    output.textContent = texts[position];
    input.setAttribute("aria-valuetext", texts[position]);
  });
  return html("label", { class: "wide", for: id }, html("span", {}, title, output), input);
}

export function rateSlider() {
  const texts = content.rates.map((rate) => percent(rate));
  const title = "Most errors allowed among the answers: ";
  return slider("rate", title, texts, chosenRateIndex(), (position) =>
    changeSettings({ rate: content.rates[position] }, { writeLater: true }),
  );
}
