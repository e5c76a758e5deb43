// Small charts. A line is told from the others by its dashes, and a row by its name.

const DASHES = ["", "7 4", "2 3"];

/**
 * @param {Record<string, number[]>} lines shares, at evenly spaced points
 * @param {[title: string, first: string, last: string]} axis
 * @param {number[]} [point] to mark, on an axis from 2% to 100%
 */
function lineChart(lines, [title, first, last], point) {
  const values = [...Object.values(lines).flat(), ...(point?.slice(1) ?? [])];
  const high = Math.ceil(50 * Math.max(...values)) / 50;
  const low = Math.min(Math.floor(50 * Math.min(...values)) / 50, high - 0.02);
  const y = (/** @type {number} */ value) => 170 - (160 * (value - low)) / (high - low);
  const grid = [low, (low + high) / 2, high].map((value) => [
    svg("path", { class: "rule", d: `M44 ${y(value)}H412` }),
    svg("text", { x: 38, y: y(value) + 4, "text-anchor": "end" }, percent(value, 0)),
  ]);
  const stroke = (/** @type {number} */ i) => ({
    class: `line series${i}`,
    "stroke-dasharray": DASHES[i],
  });
  const paths = Object.values(lines).map((line, i) => {
    const points = line.map((value, k) => `${44 + (368 * k) / (line.length - 1)},${y(value)}`);
    return svg("polyline", { ...stroke(i), points: points.join(" ") });
  });
  const labels = [
    svg("text", { x: 44, y: 190 }, first),
    svg("text", { x: 228, y: 190, "text-anchor": "middle" }, title),
    svg("text", { x: 412, y: 190, "text-anchor": "end" }, last),
  ];
  const key = Object.keys(lines).map((name, i) =>
    h(
      "span",
      {},
      svg("svg", { width: 28, height: 8 }, svg("path", { ...stroke(i), d: "M0 4H28" })),
      name,
    ),
  );
  const about = Object.entries(lines).map(
    ([name, line]) => `${name} ends at ${percent(line[line.length - 1])}`,
  );
  const chart = svg(
    "svg",
    { viewBox: "0 0 420 198", role: "img", "aria-label": about.join("; ") },
    grid,
    paths,
    point &&
      svg("circle", {
        class: "line series1",
        cx: 44 + (368 * (point[0] - 0.02)) / 0.98,
        cy: y(point[1]),
        r: 6,
      }),
    labels,
  );
  return h("figure", { class: "chart" }, chart, h("figcaption", { class: "key" }, key));
}

/** A row of dots for each class: one for each of its prototypes. @param {Nearness[]} rows */
function distanceChart(rows) {
  const all = rows.flatMap((row) => row.distances ?? []);
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const x = (/** @type {number} */ value) => 6 + (408 * (value - low)) / (high - low || 1);
  const drawn = rows.map((row, rank) => {
    const y = 28 + 38 * rank;
    const dots = (row.distances ?? []).map((value, n) =>
      svg("circle", {
        class: `dot series${rank ? 1 : 0}`,
        cx: x(value),
        cy: y + ((n % 5) - 2) * 2,
        r: 3.5,
      }),
    );
    const name = svg("text", { x: 2, y: y - 13 }, classes[row.label]);
    return [svg("path", { class: "rule", d: `M0 ${y}H420` }), dots, name];
  });
  const y = 38 * rows.length + 18;
  const ends = [
    svg("text", { x: 2, y }, `near: ${low}`),
    svg("text", { x: 418, y, "text-anchor": "end" }, `far: ${high}`),
  ];
  const about = { role: "img", "aria-label": "The distances to each class's prototypes" };
  return h(
    "figure",
    { class: "chart" },
    svg("svg", { viewBox: `0 0 420 ${y + 6}`, ...about }, drawn, ends),
  );
}
