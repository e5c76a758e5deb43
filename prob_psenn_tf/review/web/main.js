// Draws whatever the address says.

/** @type {Record<string, View>} */
const views = {
  overview: overviewView,
  images: imagesView,
  abstention: abstentionView,
  classes: classesView,
  map: mapView,
  suspects: suspectsView,
  duplicates: duplicatesView,
  corrections: correctionsView,
};

/** The address of the view on show. Opening an image leaves it alone, and so keeps its place. */
let viewAddress = "";

function currentView() {
  const view = views[setting("view")];
  return view?.available ? view : overviewView;
}

function renderView() {
  const links = Object.entries(views).map(([name, view]) => {
    const attributes = {
      href: freshAddress({ view: name }),
      "aria-current": view === currentView() && "page",
    };
    const marked = view === correctionsView && marks.size > 0 && ` (${marks.size})`;
    return view.available && h("a", attributes, view.title, marked);
  });
  const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));
  const hadFocus = nav.contains(document.activeElement);
  refill(nav, links);
  if (hadFocus) /** @type {HTMLElement} */ (nav.querySelector("[aria-current]")).focus();
  refill(byId("view"), currentView().body());
}

/** @param {boolean} arrived by a link or the history, and not by one of the view's own controls */
function render(arrived = false) {
  readAddress();
  if (viewAddress !== address({ image: null })) {
    viewAddress = address({ image: null });
    if (arrived) {
      refill(byId("controls"), currentView().controls?.());
      scrollTo(0, 0);
    }
    renderView();
  }
  renderDetail();
}

byId("controls").addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", () => render(true));
render(true);
