// SPDX-License-Identifier: BSD-2-Clause
// Each figure of a trial over its rounds, with a line for each arm, from trial/report.c.
import { chartFrame } from "./chart.js";
import { html, legend, svg } from "./dom.js";
import { timeText } from "./format.js";

const ARMS = [
  ["var(--band-1)", "running"],
  ["var(--band-0)", "paused"],
  ["var(--band-2)", "replaced by a stand-in"],
];
const PER_UNIT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

function roundsChart({ name, nanoseconds, arms }) {
  const sorted = arms.flat().filter((value) => value != null).sort((a, b) => a - b);
  // A few outliers are drawn at the top, so that they do not flatten the rest.
  const usual = sorted[Math.floor(0.95 * sorted.length)];
  const peak = Math.min(sorted.at(-1), 2 * usual) || sorted.at(-1);
  const format = (value) =>
    nanoseconds && value >= 1000
      ? timeText(value)
      : PER_UNIT.format(value) + (nanoseconds ? " ns" : "");
  const rounds = arms[0].length;
  const label = `${name} over ${rounds} rounds`;
  const chart = chartFrame({ width: 380, height: 190, left: 72, peak, label, format });

  arms.forEach((values, arm) => {
    const [colour, armName] = ARMS[arm];
    const known = [...values.entries()].filter(([, value]) => value != null);
    const place = ([round, value]) => [
      chart.x(round / Math.max(rounds - 1, 1)),
      chart.y(Math.min(value, peak)),
    ];
    const line = svg("polyline", { points: known.map(place).join(" ") });

    line.style.stroke = colour;
    line.style.opacity = 0.4;
    chart.element.append(line);
    for (const point of known) {
      const [cx, cy] = place(point);
      const tooltip = svg("title", {}, `round ${point[0] + 1}, ${armName}: ${format(point[1])}`);
      const dot = svg("circle", { cx, cy, r: 2.5 }, tooltip);

      dot.style.fill = colour;
      chart.element.append(dot);
    }
  });
  chart.mark(0, "round 1", "start");
  chart.mark(1, String(rounds), "end");
  const caption = html("figcaption", {}, html("b", { title: name }, name));

  return html("figure", {}, caption, chart.element);
}

export function roundsCharts(figures) {
  const charts = html("div", { class: "figures" }, figures.map(roundsChart));
  const element = html("div", {}, charts, figures.length > 0 && legend(ARMS));

  element.style.margin = "12px 0";
  return element;
}
