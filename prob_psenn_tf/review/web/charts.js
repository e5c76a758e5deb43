// Small charts. A line is told from the others by its dashes, and a row by its name.

import { classNames } from "./content.js";
import { html, svg } from "./elements.js";
import { percent } from "./text.js";

/** @import { Axis, Nearness } from "./page.d.ts" */

const CHART_WIDTH = 420;

/** Where a line chart's lines are drawn. */
const PLOT = { left: 44, width: 368, bottom: 170, height: 160 };

const DASHES = ["", "7 4", "2 3"];

/** @param {number} lineIndex */
function lineStyle(lineIndex) {
  return { class: `line series${lineIndex}`, "stroke-dasharray": DASHES[lineIndex] };
}

/**
 * The ends of an axis that holds `shares`: multiples of 2%, and never equal.
 * @param {number[]} shares
 */
function axisRange(shares) {
  const high = Math.ceil(50 * Math.max(...shares)) / 50;
  const low = Math.floor(50 * Math.min(...shares)) / 50;
  return { low: Math.min(low, high - 0.02), high };
}

/** @param {Axis} axis */
function axisLabels({ title, first, last }) {
  const y = PLOT.bottom + 20;
  return [
    svg("text", { x: PLOT.left, y }, first),
    svg("text", { x: PLOT.left + PLOT.width / 2, y, "text-anchor": "middle" }, title),
    svg("text", { x: PLOT.left + PLOT.width, y, "text-anchor": "end" }, last),
  ];
}

/** @param {string[]} lineNames */
function legend(lineNames) {
  const entries = lineNames.map((name, lineIndex) => {
    const sample = svg("path", { ...lineStyle(lineIndex), d: "M0 4H28" });
    return html("span", {}, svg("svg", { width: 28, height: 8 }, sample), name);
  });
  return html("figcaption", { class: "legend" }, entries);
}

/**
 * @param {Record<string, number[]>} lines shares, at evenly spaced points
 * @param {Axis} axis the horizontal one
 * @param {{across: number, share: number}} [ring] a point to mark, 0 to 1 of the way across
 */
export function lineChart(lines, axis, ring) {
  const shares = Object.values(lines).flat();
  const { low, high } = axisRange(ring ? [...shares, ring.share] : shares);
  /** @param {number} across */
  const xOf = (across) => PLOT.left + PLOT.width * across;
  /** @param {number} share */
  const yOf = (share) => PLOT.bottom - (PLOT.height * (share - low)) / (high - low);

  const gridLines = [low, (low + high) / 2, high].map((share) => [
    svg("path", { class: "rule", d: `M${xOf(0)} ${yOf(share)}H${xOf(1)}` }),
    svg("text", { x: PLOT.left - 6, y: yOf(share) + 4, "text-anchor": "end" }, percent(share, 0)),
  ]);
  const polylines = Object.values(lines).map((line, lineIndex) => {
    const points = line.map((share, step) => `${xOf(step / (line.length - 1))},${yOf(share)}`);
    return svg("polyline", { ...lineStyle(lineIndex), points: points.join(" ") });
  });
  const description = Object.entries(lines)
    .map(([name, line]) => `${name} ends at ${percent(line[line.length - 1])}`)
    .join("; ");
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${CHART_WIDTH} 198`, role: "img", "aria-label": description },
    gridLines,
    polylines,
    ring &&
      svg("circle", { class: "line series1", cx: xOf(ring.across), cy: yOf(ring.share), r: 6 }),
    axisLabels(axis),
  );
  return html("figure", { class: "chart" }, chart, legend(Object.keys(lines)));
}

/** A row of dots for each class: one for each of its prototypes. @param {Nearness[]} rows */
export function distanceChart(rows) {
  const rowHeight = 38;
  const margin = 6;
  const distances = rows.flatMap((row) => row.distances ?? []);
  const nearest = Math.min(...distances);
  const farthest = Math.max(...distances);
  const range = farthest - nearest || 1;
  /** @param {number} distance */
  const xOf = (distance) => margin + ((CHART_WIDTH - 2 * margin) * (distance - nearest)) / range;

  const drawnRows = rows.map((row, rank) => {
    const y = 28 + rowHeight * rank;
    const cssClass = rank === 0 ? "dot series0" : "dot series1";
    const dots = (row.distances ?? []).map((distance, position) => {
      const stagger = 2 * ((position % 5) - 2); // So that close dots do not hide each other.
      return svg("circle", { class: cssClass, cx: xOf(distance), cy: y + stagger, r: 3.5 });
    });
    const name = svg("text", { x: 2, y: y - 13 }, classNames[row.label]);
    return [svg("path", { class: "rule", d: `M0 ${y}H${CHART_WIDTH}` }), dots, name];
  });
  const axisY = rowHeight * rows.length + 18;
  const chart = svg(
    "svg",
    {
      viewBox: `0 0 ${CHART_WIDTH} ${axisY + margin}`,
      role: "img",
      "aria-label": "The distances to each class's prototypes",
    },
    drawnRows,
    svg("text", { x: 2, y: axisY }, `near: ${nearest}`),
    svg("text", { x: CHART_WIDTH - 2, y: axisY, "text-anchor": "end" }, `far: ${farthest}`),
  );
  return html("figure", { class: "chart" }, chart);
}
