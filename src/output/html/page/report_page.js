// SPDX-License-Identifier: BSD-2-Clause
// The page of `report`.
import { CallTree } from "./call_tree.js";
import { readBlock } from "./dom.js";
import { typeset } from "./format.js";
import { heatMap } from "./heat_map.js";
import { callouts, section, showPage, tiles } from "./layout.js";
import { methodFacts, recordingFacts, recordingTitle } from "./method.js";
import { reportFlame } from "./report_flame.js";
import { sharedLines } from "./shared_lines.js";
import { sourceListings } from "./source_listings.js";
import { readStacks } from "./stacks.js";
import { dataTable } from "./table.js";
import { timeline } from "./timeline.js";
import { typeLayouts } from "./type_layouts.js";
import { viewTables } from "./view_tables.js";
import { warmUpCurves } from "./warm_up.js";

// A view that is not here gets a section of its own name, with its table.
const OWN_SECTIONS = {
  evictors: ["blame", "Who evicted whom", (report, view) => viewTables(report, view, heatMap)],
  source: ["source", "Source", (report, view) => viewTables(report, view, sourceListings)],
  fields: ["fields", "Fields", (report, view) => viewTables(report, view, typeLayouts)],
  sharing: ["sharing", "Sharing", (report, view) => viewTables(report, view, sharedLines)],
  "off-cpu": ["waits", "Wait sites"],
  pressure: ["over-time", "Over time", timeline],
  "warm-up": ["warm-up", "Warm-up", warmUpCurves],
};

function viewSection(report, view) {
  const usual = [view.name, view.name[0].toUpperCase() + view.name.slice(1)];
  const [id, title, render = viewTables] = OWN_SECTIONS[view.name] ?? usual;
  return section(id, title, render(report, view));
}

export function showReport(page) {
  const summary = readBlock("summary");
  const report = {
    page,
    summary,
    tree: new CallTree(readBlock("calls")),
    samples: readStacks("samples"),
    waits: readStacks("waits"),
  };
  const isBlame = ({ name }) => name === "evictors";
  const views = readBlock("views").sort((a, b) => isBlame(b) - isBlame(a));
  // The notice has said that page faults stand in.
  const isNews = ({ code }) => code !== "no-pmu";
  const tile = ({ label, value, detail }) => ({
    label,
    value: typeset(value),
    detail: typeset(detail),
  });

  report.flame = reportFlame(report);
  showPage({
    title: recordingTitle(summary),
    subtitle: recordingFacts(summary),
    version: page.version,
    top: [
      callouts("warnings", summary.notice ? [{ message: summary.notice }] : []),
      callouts("findings", summary.findings),
      tiles(readBlock("tiles").map(tile)),
      callouts("warnings", summary.warnings.filter(isNews)),
    ],
    sections: [
      section("flame-graph", "Flame graph", report.flame.content),
      ...views.map((view) => viewSection(report, view)),
      section(
        "method",
        "How it was measured",
        dataTable("events", readBlock("events")),
        methodFacts(summary, page.endings)
      ),
    ],
  });
}
