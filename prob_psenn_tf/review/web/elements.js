// Builds elements. A string only ever becomes text, whatever a file or a class is called.

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (Array.isArray(child)) filled(element, {}, child);
    else if (child) element.append(child);
  }
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function h(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element @param {Child[]} children */
function refill(element, ...children) {
  element.replaceChildren();
  filled(element, {}, children);
}

/** @param {number} share */
function percent(share, digits = 1) {
  return Number.isNaN(share) ? "–" : `${(100 * share).toFixed(digits)}%`;
}

/** @param {number} n @param {string} noun */
function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {Child[]} text */
function note(...text) {
  return h("p", { class: "note" }, text);
}

/** @param {Child} title @param {Child[]} children */
function section(title, ...children) {
  return h("section", {}, h("h2", {}, title), children);
}

/** Large figures, each with what it is. @param {([string, string] | false)[]} pairs */
function headline(...pairs) {
  const each = pairs.map((p) => p && h("div", {}, h("dt", {}, p[0]), h("dd", {}, p[1])));
  return h("dl", { class: "headline" }, each);
}

/** @param {string[]} header @param {Child[][]} rows */
function table(header, rows) {
  const cells = (/** @type {string} */ tag, /** @type {Child[]} */ row) =>
    h(
      "tr",
      {},
      row.map((cell) => h(tag, {}, cell)),
    );
  const body = h(
    "tbody",
    {},
    rows.map((row) => cells("td", row)),
  );
  const whole = h("table", {}, h("thead", {}, cells("th", header)), body);
  return h("div", { class: "scroll", tabindex: 0 }, whole);
}

/** @param {number} place in `pictures` @param {string} alt */
function picture(place, alt = content.pictureNames[place]) {
  const src = `data:image/webp;base64,${pictures[place]}`;
  return pictures[place] ? h("img", { src, alt }) : null;
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {string} path */
function fileName(path) {
  return h("small", { class: "file", title: path }, h("bdi", {}, baseName(path)));
}

/** A picture, and a link to its file if that is here. @param {number} place @param {Child} caption */
function tile(place, caption = null) {
  const name = content.pictureNames[place];
  const shown = [picture(place), h("figcaption", {}, caption, name && fileName(name))];
  const index = itemByName.get(name);
  return h(
    "figure",
    {},
    index === undefined ? shown : h("a", { href: address({ image: index }) }, shown),
  );
}

/** @param {number} label */
function classLink(label) {
  const href = freshAddress({ view: "classes", class: label });
  return h("a", { href }, classes[label]);
}

/** @param {string} id @param {Child} text @param {() => void} onclick @param {Attributes} more */
function button(id, text, onclick, more = {}) {
  return h("button", { type: "button", id, onclick, ...more }, text);
}

/** @param {string} summary @param {Child[]} children */
function details(summary, ...children) {
  return h("details", {}, h("summary", {}, summary), children);
}

/** @param {Child[]} tiles */
function strip(tiles) {
  return h("div", { class: "strip" }, tiles);
}

/**
 * A menu for the setting `name`.
 * @param {string} title @param {string} name @param {(string[] | false)[]} options
 */
function menu(title, name, options, value = setting(name)) {
  const each = options.map(
    (o) => o && h("option", { value: o[0], selected: o[0] === value }, o[1]),
  );
  const onchange = (/** @type {Event} */ event) => change({ [name]: valueIn(event), shown: null });
  return h("label", {}, title, h("select", { name, onchange }, each));
}

/** @param {string} title @param {string} name */
function classMenu(title, name) {
  return menu(title, name, [["", "All"], ...classes.map((text, i) => [String(i), text])]);
}

function splitMenu() {
  const options = Object.keys(content.splits).map((name) => [name, name]);
  return options.length > 1 && menu("Split", "split", options, chosenSplit());
}

/** @param {string} title */
function searchBox(title) {
  const oninput = (/** @type {Event} */ event) =>
    change({
      q: valueIn(event),
      class: currentView() === imagesView ? setting("class") : null,
      shown: null,
    });
  return h(
    "label",
    {},
    title,
    h("input", { type: "search", name: "q", value: setting("q"), oninput }),
  );
}

/** Spaces, dashes and underscores count alike. @param {string} name */
function isSearched(name) {
  const plain = (/** @type {string} */ text) =>
    text
      .normalize()
      .toLowerCase()
      .replace(/[\s_-]+/g, " ");
  return plain(name).includes(plain(setting("q")).trim());
}

/** @param {Event} event */
function valueIn(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}
