// SPDX-License-Identifier: BSD-2-Clause
// Misses over time, stacked by process or cgroup: the pressure view.
import { chartFrame, fullWidth, roundStep } from "./chart.js";
import { legend, note, readBlock, switcher } from "./dom.js";
import { cgroupName, compactText, countText, groupsOf, ownerKey } from "./format.js";
import { percentText, plural, processName, sumOf, timeText } from "./format.js";
import { notesOf } from "./layout.js";

const COLOURED_BANDS = 7;
const MOST_BARS = 200;
const MARK_WIDTH = 100;
const BANDINGS = [
  { label: "By process", keyOf: ownerKey, nameOf: processName },
  { label: "By cgroup", keyOf: (row) => row.cgroup ?? row.kind, nameOf: cgroupName },
];

function bandsOf(rows, { keyOf, nameOf }, weightOf) {
  const groups = groupsOf(rows, keyOf, weightOf);
  const rest = groups.splice(COLOURED_BANDS);
  const bands = groups.map((group, i) => ({
    rows: group.rows,
    name: nameOf(group.rows[0]) + (group.rows.some((row) => row.in_target) ? "" : ", a neighbour"),
    colour: `var(--band-${i})`,
  }));
  const others = rest.flatMap((group) => group.rows);

  if (rest.length)
    bands.push({ rows: others, name: plural(rest.length, "other"), colour: "var(--band-rest)" });
  return bands;
}

// Slots are merged until their bars can be seen.
function timeAxis(view) {
  const slot = view.rows[0].slot_ns || view.duration_ns || 1;
  const start = Math.floor(view.began_ns / slot) * slot;
  const last = view.rows.reduce((most, row) => Math.max(most, row.at_ns), start);
  const span = Math.max(view.began_ns + view.duration_ns, last + slot) - start;
  const step = slot * Math.ceil(span / slot / MOST_BARS);
  const barOf = (row) => Math.floor(Math.max(row.at_ns - start, 0) / step);
  return { step, bars: Math.ceil(span / step), barOf };
}

function timelineChart(event, axis, rows, banding, width) {
  const weightOf = (row) => row.counts[event];
  const bands = bandsOf(rows, banding, weightOf);
  const peak = groupsOf(rows, axis.barOf, weightOf)[0].weight;
  const label = `${event} over time`;
  const chart = chartFrame({ width, height: 220, peak, label, format: compactText });
  const heights = new Float64Array(axis.bars);
  const span = axis.bars * axis.step;
  const share = (band) => percentText(sumOf(band.rows, weightOf) / sumOf(rows, weightOf));

  for (const band of bands) {
    for (const { key: at, weight, rows: parts } of groupsOf(band.rows, axis.barOf, weightOf)) {
      const samples = plural(sumOf(parts, (row) => row.samples[event]), "sample");
      chart.bar(
        [at / axis.bars, (at + 1) / axis.bars],
        [heights[at], (heights[at] += weight)],
        { style: { fill: band.colour } },
        `${band.name}: ${countText(weight)} from ${timeText(at * axis.step)} on (${samples})`
      );
    }
  }
  const markStep = roundStep(span, width / MARK_WIDTH);
  for (let at = 0; at < 0.99 * span; at += markStep) chart.mark(at / span, timeText(at));
  return [chart.element, legend(bands.map((band) => [band.colour, `${band.name} ${share(band)}`]))];
}

export function timeline(report) {
  const { page } = report;
  const view = readBlock("pressure");
  if (!view.rows.length) return [note("Nothing to draw."), notesOf(view, report)];

  const axis = timeAxis(view);
  const groups = groupsOf(view.rows, (row) => row.cache, (row) => row.counts[page.event]);
  const caches = groups.map(({ key, rows }) => ({ label: `Cache of CPUs ${key}`, rows }));
  const ofCache = ({ rows }) =>
    switcher("Group", BANDINGS, (banding) =>
      fullWidth((width) => timelineChart(page.event, axis, rows, banding, width))
    );

  if (caches.length > 1) caches.unshift({ label: "All caches", rows: view.rows });
  return [
    switcher("Cache", caches, ofCache),
    note(
      `Sampled ${page.event} in each ${timeText(axis.step)}; the last bar may cover less time. `,
      "This shows who misses, and not who is harmed."
    ),
    notesOf(view, report),
  ];
}
