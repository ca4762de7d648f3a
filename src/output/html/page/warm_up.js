// SPDX-License-Identifier: BSD-2-Clause
// Each process's miss rate against the time since it came back on the CPU: the warm-up view.
import { chartFrame } from "./chart.js";
import { html, legend, note, offerMore, readBlock, svg } from "./dom.js";
import { compactText, countText, plural, processName, reloadText, timeText } from "./format.js";
import { notesOf } from "./layout.js";

const CURVES_AT_ONCE = 6;
// A rate from fewer samples would set the scale by chance.
const SAMPLES_FOR_RATE = 5;

function warmUpChart(process, format) {
  const points = process.curve;
  const isFirm = (point) => point.miss_samples >= SAMPLES_FOR_RATE;
  const scaling = points.some(isFirm) ? points.filter(isFirm) : points;
  const warmRate = process.warm_misses_per_ms;
  const peak = Math.max(warmRate ?? 0, ...scaling.map((point) => point.misses_per_ms ?? 0));
  const label = `Warm-up of ${processName(process)}`;
  const chart = chartFrame({ width: 380, height: 170, peak, label, format });

  points.forEach((point, i) => {
    const rate = point.misses_per_ms;
    const kind = !isFirm(point) ? "rough" : { true: "warm", false: "cold" }[point.warm] ?? "plain";
    const samples = plural(point.miss_samples, "sample");

    if (rate != null)
      chart.bar(
        [i / points.length, (i + 1) / points.length],
        [0, Math.min(rate, peak)],
        { class: kind },
        `From ${timeText(point.age_ns)}: ${format(rate)} per ms (${samples})`
      );
    if (i % Math.ceil(points.length / 5) === 0)
      chart.mark(i / points.length, timeText(point.age_ns));
  });
  if (warmRate != null) {
    const at = chart.y(warmRate);
    const ends = { x1: chart.x(0), x2: chart.x(1), y1: at, y2: at };
    chart.element.append(svg("line", { class: "rate", ...ends }));
  }
  return chart.element;
}

function warmUpFigure(process, isTime) {
  const reload = process.reload[process.event];
  const verdict =
    reload == null
      ? "too few samples"
      : `${reloadText(reload, process.reload_state, isTime ? timeText : countText)} after waking`;
  const name = html("b", { title: processName(process) }, processName(process));
  const chart = warmUpChart(process, isTime ? timeText : compactText);

  return html("figure", {}, html("figcaption", {}, name, verdict), chart);
}

export function warmUpCurves(report) {
  const { page } = report;
  const view = readBlock("warm-up");
  if (!view.rows.length) return [note("Nothing to draw."), notesOf(view, report)];

  const reloadOf = (process) => process.reload[process.event] ?? -1;
  const waiting = view.rows.sort((a, b) => reloadOf(b) - reloadOf(a));
  const isTime = report.waits.types.find(({ name }) => name === `${page.event}-reload`)?.is_time;
  const figures = html("div", { class: "figures" });
  const addFigures = () => {
    figures.append(...waiting.splice(0, CURVES_AT_ONCE).map((each) => warmUpFigure(each, isTime)));
    offerMore(more, waiting.length > 0);
  };
  const more = html("button", { onclick: addFigures });

  addFigures();
  return [
    figures,
    more,
    legend([
      ["var(--band-1)", "warming up"],
      ["var(--band-0)", "warm"],
      ["var(--band-rest)", "not known to be either"],
      ["var(--line)", `under ${SAMPLES_FOR_RATE} samples, and cut to fit`],
    ]),
    note(
      `The rate of ${page.event} per millisecond, by the time since the task came back on a CPU. `,
      "The dashed line is the warm rate. What the younger ages have above it is refill or new work."
    ),
    notesOf(view, report),
  ];
}
