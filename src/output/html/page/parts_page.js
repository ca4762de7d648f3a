// SPDX-License-Identifier: BSD-2-Clause
// A page that shows its parts in the order in which they were written: `history`, `trial`, and
// `diff` of bench results.
import { html, note } from "./dom.js";
import { callouts, section, showPage } from "./layout.js";
import { roundsCharts } from "./rounds_chart.js";
import { dataTable } from "./table.js";
import { trendChart } from "./trend_chart.js";

// The latest result stands last, so no row is held back.
function partElement(part, label) {
  if (part.heading) return html("h3", {}, part.heading);
  if (part.rounds) return roundsCharts(part.rounds);
  if (part.charts) return html("div", { class: "figures" }, part.charts.map(trendChart));
  return part.columns ? dataTable(label, part, { firstRows: Infinity }) : note(part.note);
}

export function showParts(page) {
  const sections = [];

  for (const block of document.querySelectorAll("script.part")) {
    const part = JSON.parse(block.textContent);

    if ("section" in part) sections.push(section(`part-${sections.length + 1}`, part.section));
    else sections.at(-1).append(partElement(part, sections.at(-1).getAttribute("aria-label")));
  }
  showPage({ ...page, top: callouts("warnings", page.warnings), sections });
}
