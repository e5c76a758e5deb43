// What page.py gives the page.

import { byId } from "./elements.js";

/** @import { Content } from "./page.d.ts" */

/** @type {Content} */
export const content = JSON.parse(byId("content").textContent);

/** WebP files, in base64. @type {string[]} */
export const pictures = JSON.parse(byId("pictures").textContent);

export const items = content.items;
export const classNames = content.classes;
export const classIndices = [...classNames.keys()];
export const splitNames = Object.keys(content.splits);
