// SPDX-License-Identifier: BSD-2-Clause
// Misses by victim and evictor: the grid of html/heat_map.c, above the evictors view's table.
import { html, note, readBlock } from "./dom.js";
import { cgroupName, percentText, plural, processName } from "./format.js";
import { notesOf } from "./layout.js";
import { cellText } from "./table_text.js";
import { viewTable } from "./view_tables.js";

// Each row of the grid ends with its sum.
function heatTable({ victims, evictors, grid, observed }, ownerName) {
  const nameOf = (line) => (typeof line === "number" ? plural(line, "other") : ownerName(line));
  const peak = Math.max(...grid.flatMap((cells) => cells.slice(0, -1).map((one) => one?.[0] ?? 0)));
  const heading = (name, scope) => html("th", { scope, title: name }, name);
  const square = (cell, sum) => {
    if (!cell) return html("td");
    // Beside a cause, a share of the row would pass for a share of the victim's misses.
    const share = !observed && html("small", {}, percentText(cell[0] / sum[0]));
    const heat = Math.sqrt(cell[0] / peak);
    const element = html("td", { class: heat > 0.75 ? "hot" : "warm" }, cellText(cell), share);

    element.style.setProperty("--heat", heat);
    return element;
  };
  const line = (cells, i) =>
    html(
      "tr",
      {},
      heading(nameOf(victims[i]), "row"),
      cells.slice(0, -1).map((cell) => square(cell, cells.at(-1))),
      html("td", { class: "sum" }, cellText(cells.at(-1)))
    );
  const head = ["Victim ↓  Evictor →", ...evictors.map(nameOf), "In all"];

  return html(
    "table",
    { class: "heat", "aria-label": "Misses by victim and evictor" },
    html("thead", {}, html("tr", {}, head.map((name) => heading(name, "col")))),
    html("tbody", {}, grid.map(line))
  );
}

export function heatMap(report, name, variant) {
  const map = readBlock("heat-map")[variant.by];
  const view = readBlock(variant.block);

  if (!view.rows.length) return [note("Nobody is blamed."), notesOf(view, report)];
  const grid = heatTable(map, variant.by === "cgroup" ? cgroupName : processName);
  const caption = map.observed
    ? `Observed: the ${report.page.event} that would vanish without each evictor.`
    : `Possible, and no more: the ${report.page.event} after waking, by who ran meanwhile.`;
  return [
    map.grid.length > 0 && html("div", { class: "scrolls" }, grid),
    map.grid.length > 0 && note(caption),
    viewTable(report, name, variant),
  ];
}
