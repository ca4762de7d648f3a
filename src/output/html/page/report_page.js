// SPDX-License-Identifier: BSD-2-Clause
// The page of `report`.
import { CallTree } from "./call_tree.js";
import { readBlock } from "./dom.js";
import { countText, percentText, reloadText, scaledText, sumOf, timeText } from "./format.js";
import { heatMap } from "./heat_map.js";
import { callouts, section, showPage, tiles } from "./layout.js";
import { eventTable, methodFacts, recordingFacts, recordingTitle } from "./method.js";
import { reportFlame } from "./report_flame.js";
import { cgroupTable, codeTable, processTable, waitTable } from "./report_tables.js";
import { readStacks } from "./stacks.js";
import { timeline } from "./timeline.js";
import { warmUpCurves } from "./warm_up.js";

const EVENT_TILES = 4;

function eventTile(report, event) {
  const source = event.source === "simulated" && event.source;
  return {
    label: event.name,
    value: scaledText(event.total, event.coverage, report.formatOf(event.name)),
    detail: [event.level, event.state, source].filter(Boolean).join(", "),
  };
}

function ratioTile(misses, events) {
  const accesses = events.find(({ name }) => name === misses.subset_of);
  if (misses.total == null || !accesses?.total) return null;

  const mark = misses.state === "exact" && accesses.state === "exact" ? "" : "~";
  const value = mark + percentText(misses.total / accesses.total);
  return { label: "Miss ratio", value, detail: `of ${accesses.name}` };
}

// The sum leaves out what is unknown, and is then a lower bound.
function reloadTile(event, rows) {
  const missing = rows.filter((row) => row.counts[event.name] && row.split[event.name]);
  const states = new Set(missing.map((row) => row.split[event.name].state));
  if (!states.size) return null;
  if (!states.has("estimate") && !states.has("lower-bound"))
    return { label: "Reload", value: "unknown", detail: "too few samples" };

  const state = states.size === 1 && states.has("estimate") ? "estimate" : "lower-bound";
  const reload = sumOf(missing, (row) => row.reload[event.name] ?? 0);
  const detail = `${reloadText(reload / event.total, state, percentText)} of ${event.name}`;
  return { label: "Reload", value: reloadText(reload, state), detail };
}

function headlineTiles(report) {
  const { events, rows } = report.summary;
  const lead = events.find(({ name }) => name === report.page.event);
  const others = events.filter((event) => event !== lead && event.total != null);
  const counted = [lead, ...others].slice(0, EVENT_TILES).map((event) => eventTile(report, event));

  return tiles([...counted, ratioTile(lead, events), reloadTile(lead, rows)].filter(Boolean));
}

export function showReport(page) {
  const summary = readBlock("summary");
  const report = {
    page,
    summary,
    tree: new CallTree(readBlock("calls")),
    samples: readStacks("samples"),
    waits: readStacks("waits"),
    formatOf: (event) => (page.time_events.includes(event) ? timeText : countText),
  };
  const flame = reportFlame(report);

  report.reveal = flame.reveal;
  showPage({
    title: recordingTitle(summary),
    subtitle: recordingFacts(summary),
    version: page.version,
    top: [
      callouts("findings", summary.findings),
      headlineTiles(report),
      callouts("warnings", summary.warnings),
    ],
    sections: [
      section("flame-graph", "Flame graph", flame.content),
      section("blame", "Who evicted whom", heatMap(report)),
      section("functions", "Functions", codeTable(report, "functions")),
      section("lines", "Lines", codeTable(report, "lines")),
      section("waits", "Wait sites", waitTable(report)),
      section("processes", "Processes", processTable(report)),
      section("cgroups", "Cgroups", cgroupTable(report)),
      section("over-time", "Over time", timeline(report)),
      section("warm-up", "Warm-up", warmUpCurves(report)),
      section(
        "method",
        "How it was measured",
        eventTable(summary.events, report.formatOf),
        methodFacts(summary, page.endings)
      ),
    ],
  });
}
