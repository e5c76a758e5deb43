// The views, in the order of their links, each under the name that the address gives it.

import { setting } from "./address.js";
import { classesView } from "./classes-view.js";
import { content } from "./content.js";
import { correctionsView } from "./corrections-view.js";
import { duplicatesView } from "./duplicates-view.js";
import { errorRateView } from "./error-rate-view.js";
import { imagesView } from "./images-view.js";
import { overviewView } from "./overview-view.js";
import { partsView } from "./parts-view.js";
import { regionsView } from "./regions-view.js";
import { sensitivityView } from "./sensitivity-view.js";
import { strangestView } from "./strangest-view.js";
import { suspectsView } from "./suspects-view.js";

/** @import { View } from "./page.d.ts" */

/** @type {Record<string, View>} */
export const views = {
  overview: content.oneClass ? strangestView : overviewView,
  relies: partsView,
  regions: regionsView,
  images: imagesView,
  abstention: errorRateView,
  sensitivity: sensitivityView,
  classes: classesView,
  suspects: suspectsView,
  duplicates: duplicatesView,
  corrections: correctionsView,
};

export function currentView() {
  const view = views[setting("view")];
  return view?.available ? view : views.overview;
}
