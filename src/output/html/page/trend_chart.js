// SPDX-License-Identifier: BSD-2-Clause
// One event of a benchmark over two or more results, from bench/history/chart.c.
import { chartFrame } from "./chart.js";
import { html, svg } from "./dom.js";
import { typeset } from "./format.js";

const TICKS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12 });
const POINTING = { higher: 1, lower: -1 };
const LABEL = { letter: 6.5, height: 13, gap: 9 };

// Each significant change is named beside its triangle. Where they crowd, the later ones are.
function changeLabels(chart, points, places) {
  const taken = [];
  const overlaps = (a, b) =>
    a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < LABEL.height;

  return [...points.entries()].reverse().flatMap(([i, [, , , verdict, , text]]) => {
    if (!POINTING[verdict]) return [];
    const [x, y] = places[i];
    const width = text.length * LABEL.letter;
    const left = x - LABEL.gap - width >= chart.x(0) ? x - LABEL.gap - width : x + LABEL.gap;
    const box = { left, right: left + width, y };
    const end = left < x ? { x: box.right, "text-anchor": "end" } : { x: left };

    if (taken.some((other) => overlaps(box, other))) return [];
    taken.push(box);
    return svg("text", { class: `change ${verdict}`, y: y + 4, ...end }, typeset(text));
  });
}

export function trendChart({ name, at_most: atMost, suffix, range, first, last, points }) {
  const [base, peak] = range;
  const label = `${name} over ${points.length} results`;
  const format = (value) => TICKS.format(value) + suffix;
  const chart = chartFrame({ width: 380, height: 170, left: 96, base, peak, label, format });
  const shareOf = (i) => i / (points.length - 1);
  const places = points.map(([, median], i) => [chart.x(shareOf(i)), chart.y(median)]);

  // A significant change is a triangle that points its way, so that colour is not needed.
  const marker = ([low, , high, verdict, tooltip], i) => {
    const [x, y] = places[i];
    const up = POINTING[verdict];
    const shape = up
      ? svg("path", { class: verdict, d: `M${x} ${y - 6 * up}l6 ${10 * up}h-12z` })
      : svg("circle", { cx: x, cy: y, r: 2.5 });
    const quartiles = svg("path", { class: "range", d: `M${x} ${chart.y(low)}V${chart.y(high)}` });
    return svg("g", {}, quartiles, shape, svg("title", {}, tooltip));
  };

  chart.element.append(svg("polyline", { points: places.join(" ") }));
  points.forEach((point, i) => chart.element.append(marker(point, i)));
  chart.element.append(...changeLabels(chart, points, places));
  chart.mark(0, first, "start");
  chart.mark(1, last, "end");
  const caption = html("figcaption", {}, html("b", { title: name }, name), atMost && "at most");
  return html("figure", {}, caption, chart.element);
}
