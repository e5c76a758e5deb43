// Keeps the keyboard's focus across a redraw, which replaces the element that had it.

/** A selector for what has the focus, or "". */
export function focusSelector() {
  const element = document.activeElement;
  if (!element) return "";
  if (element.id) return `#${CSS.escape(element.id)}`;
  const href = element.getAttribute("href");
  if (href) return `a[href="${CSS.escape(href)}"]`;
  const name = element.getAttribute("name");
  return name ? `[name="${CSS.escape(name)}"]` : "";
}

/** @param {string} selector */
export function focusWithoutScrolling(selector) {
  const element = selector && document.querySelector(selector);
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}
