// The map of the latent space. Classes are named in place, so colour is only a help.

const MAP_SIDE = 640;

/** @param {number} coordinate from 0 to 1 */
function onMap(coordinate) {
  return 30 + coordinate * (MAP_SIDE - 60);
}

/** @param {number} index */
function classOf(index) {
  return items[index].label ?? items[index].top[0][0];
}

/** The ellipse at two standard deviations of some points. @param {Point[]} points */
function ellipseOf(points) {
  const mean = (/** @type {(point: Point) => number} */ f) =>
    points.reduce((sum, p) => sum + f(p), 0) / points.length;
  const [cx, cy] = [mean((p) => onMap(p[1])), mean((p) => onMap(p[2]))];
  const xx = mean((p) => (onMap(p[1]) - cx) ** 2);
  const yy = mean((p) => (onMap(p[2]) - cy) ** 2);
  const xy = mean((p) => (onMap(p[1]) - cx) * (onMap(p[2]) - cy));
  const [rx, ry] = [1, -1].map(
    (sign) => 3 + 2 * Math.sqrt(Math.abs((xx + yy) / 2 + sign * Math.hypot((xx - yy) / 2, xy))),
  );
  return {
    cx,
    cy,
    rx,
    ry,
    transform: `rotate(${(Math.atan2(2 * xy, xx - yy) * 90) / Math.PI} ${cx} ${cy})`,
  };
}

/** Each name that finds room. @param {[number, {cx: number, cy: number, ry: number}][]} places */
function mapLabels(places) {
  /** @type {{x: number, y: number, half: number}[]} */
  const taken = [];
  const size = innerWidth < 500 ? 20 : 12;
  return places.map(([label, { cx, cy, ry }]) => {
    const half = 0.3 * size * classes[label].length + 3;
    const [x, y] = [
      Math.min(Math.max(cx, half), MAP_SIDE - half),
      Math.max(size, cy - Math.min(ry, 20) - 3),
    ];
    if (
      taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < size + 2)
    )
      return null;
    taken.push({ x, y, half });
    return svg(
      "text",
      { x, y, "text-anchor": "middle", style: `font-size: ${size}px` },
      classes[label],
    );
  });
}

/** @param {NonNullable<Content["map"]>} map */
function drawnMap({ images, prototypes }) {
  const chosen = setting("class") === "" ? -1 : Number(setting("class"));
  const look = (/** @type {number} */ label) => ({
    style: `--hue: ${(250 + 137.5 * label) % 360}`,
    opacity: chosen < 0 || chosen === label ? 1 : 0.2,
  });
  const dots = images.map(([index, ...xy]) => {
    const [x, y] = xy.map(onMap);
    const shape = isWrong(items[index])
      ? svg("path", { class: "cross", d: `M${x - 3} ${y - 3}l6 6m0 -6l-6 6` })
      : svg("circle", { cx: x, cy: y, r: images.length < 300 ? 3.5 : 2.2 });
    const link = { href: address({ image: index }), tabindex: -1, ...look(classOf(index)) };
    return svg("a", link, svg("title", {}, items[index].name), shape);
  });
  const owned = prototypes.length
    ? prototypes
    : images.map(([i, x, y]) => /** @type {Point} */ ([classOf(i), x, y]));
  /** @type {[number, ReturnType<typeof ellipseOf>][]} */
  const places = [...new Set(owned.map(([label]) => label))]
    .sort((a, b) => Number(b === chosen) - Number(a === chosen))
    .map((label) => [label, ellipseOf(owned.filter(([owner]) => owner === label))]);
  const rings = places.map(([label, ellipse]) => svg("ellipse", { ...ellipse, ...look(label) }));
  const frame = {
    class: "map",
    viewBox: `0 0 ${MAP_SIDE} ${MAP_SIDE}`,
    role: "group",
    "aria-label": "The latent space",
  };
  return svg("svg", frame, dots, rings, mapLabels(places));
}

/** @type {View} */
const mapView = {
  title: "Map",
  available: content.map !== null,
  controls: () => classMenu("Highlight", "class"),
  listed: () => content.map?.images.map(([index]) => index) ?? [],
  body: () =>
    content.map && [
      note(
        `${count(content.map.images.length, "image")} by t-SNE, which keeps neighbours but not sizes or gaps. `,
        `A dot is an image${content.labelled ? " and a cross a mistake" : ""}; click one to open it. `,
        `A ring shows the spread of a class's ${content.map.prototypes.length ? "sampled prototypes" : "images"}.`,
      ),
      drawnMap(content.map),
    ],
};
