// SPDX-License-Identifier: BSD-2-Clause
// One event of a benchmark over its results, from bench/history/chart.c.
import { chartFrame } from "./chart.js";
import { html, svg } from "./dom.js";

const TICKS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12 });
const POINTING = { higher: 1, lower: -1 };

export function trendChart({ name, at_most: atMost, suffix, range, first, last, points }) {
  const [base, peak] = range;
  const label = `${name} over ${points.length} results`;
  const format = (value) => TICKS.format(value) + suffix;
  const chart = chartFrame({ width: 380, height: 170, left: 96, base, peak, label, format });
  const shareOf = (i) => (points.length > 1 ? i / (points.length - 1) : 0.5);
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
  if (points.length > 1) chart.mark(0, first, "start");
  chart.mark(shareOf(points.length - 1), last, points.length > 1 ? "end" : "middle");
  const caption = html("figcaption", {}, html("b", { title: name }, name), atMost && "at most");
  return html("figure", {}, caption, chart.element);
}
