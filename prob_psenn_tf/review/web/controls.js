// The menus, the search box and the slider above a view. Each changes a setting.

import { changeSettings, setting } from "./address.js";
import { chosenRate, chosenRateIndex, chosenSplit } from "./choices.js";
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

export function rateSlider() {
  const output = html("output", {}, percent(chosenRate()));
  const slider = html("input", {
    type: "range",
    id: "rate",
    min: 0,
    max: content.rates.length - 1,
    value: chosenRateIndex(),
    "aria-valuetext": percent(chosenRate()),
  });
  slider.addEventListener("input", (event) => {
    const rate = content.rates[Number(enteredValue(event))];
    changeSettings({ rate }, { writeLater: true });
    output.textContent = percent(rate);
    slider.setAttribute("aria-valuetext", percent(rate));
  });
  const title = html("span", {}, "Most errors allowed among the answers: ", output);
  return html("label", { class: "wide", for: "rate" }, title, slider);
}
