// Draws whatever the address says.

/** @type {Record<string, View>} */
const views = {
  overview: overviewView,
  relies: partsView,
  images: imagesView,
  abstention: abstentionView,
  classes: classesView,
  suspects: suspectsView,
  duplicates: duplicatesView,
  corrections: correctionsView,
};

/** The address of the view on show. Opening an image leaves it alone, and so keeps its place. */
let viewAddress = "";

/** Where each view was left, for Back. @type {Map<string, [top: number, focus: string]>} */
const leftAt = new Map();

function currentView() {
  const view = views[setting("view")];
  return view?.available ? view : overviewView;
}

/** What has the focus, in a form that finds it again after a redraw. */
function focusSelector() {
  const element = document.activeElement;
  if (element?.id) return `#${CSS.escape(element.id)}`;
  const [href, name] = ["href", "name"].map((key) => CSS.escape(element?.getAttribute(key) ?? ""));
  return href ? `a[href="${href}"]` : name ? `[name="${name}"]` : "";
}

/** @param {string} selector */
function refocus(selector) {
  const element = selector && document.querySelector(selector);
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

function renderView() {
  const links = Object.entries(views).map(([name, view]) => {
    const attributes = {
      id: `to-${name}`,
      href: freshAddress({ view: name }),
      "aria-current": view === currentView() && "page",
    };
    const marked = view === correctionsView && changes().length > 0 && ` (${changes().length})`;
    return view.available && h("a", attributes, view.title, marked);
  });
  const focus = focusSelector();
  refill(/** @type {HTMLElement} */ (document.querySelector("nav")), links);
  refill(byId("view"), currentView().body());
  refill(byId("last-mark"), lastMark("undo"));
  refocus(focus);
}

function render() {
  if (viewAddress !== address({ image: null })) {
    viewAddress = address({ image: null });
    renderView();
  }
  renderDetail();
}

/** By a link or by the history, and not by one of the view's own controls. */
function arrive() {
  const [from, isReturn] = [viewAddress, history.state !== null];
  clearTimeout(pendingAddress);
  pendingAddress = 0;
  leftAt.set(from, [scrollY, focusSelector()]);
  readAddress();
  const isSameView = from === address({ image: null });
  if (!isReturn) history.replaceState({ overItsView: isSameView && !dialog.open }, "");
  if (!isSameView) refill(byId("controls"), currentView().controls?.());
  render();
  if (isSameView) return;
  const [top, focus] = (isReturn && leftAt.get(viewAddress)) || [0, ""];
  scrollTo(0, top);
  refocus(focus);
}

history.scrollRestoration = "manual";
byId("controls").addEventListener("submit", (event) => event.preventDefault());
addEventListener("click", () => pendingAddress && writeAddress(), true);
addEventListener("hashchange", arrive);
arrive();
