// SPDX-License-Identifier: BSD-2-Clause
// The tables of a report's view, whichever it is, with links into the flame graph.
import { note, readBlock, switcher } from "./dom.js";
import { cgroupName, RELOAD_MARKS } from "./format.js";
import { notesOf } from "./layout.js";
import { dataTable } from "./table.js";

// A line below a wait, such as "user: poll < main", leads to its first frame.
function waitLink(report, owner, line) {
  const name = line.match(/^\w+: +(.*?)(?: < |$)/)?.[1];
  return name && (() => report.reveal({ type: report.waits.types[0].name, owner, name }));
}

// The cell that names a row leads to its function or its process.
function nameLink(report, type, about) {
  if (about?.function != null) return () => report.reveal({ type, name: about.function });
  return about?.pid != null && (() => report.reveal({ owner: about }));
}

// Text shows cgroups as a tree of last names, which sorting and filtering would tear apart.
function withWholeCgroups(table) {
  const at = table.columns.findIndex(({ label, name }) => label && name === "cgroup");

  if (at >= 0) for (const row of table.rows) row.cells[at] = cgroupName(row.about);
  return table;
}

// `variant` is one of those of a view in the block "views".
export function viewTable(report, name, variant, detailOf) {
  const table = withWholeCgroups(readBlock(variant.block));
  const linkOf = ({ about }, { label, line }) =>
    line ? waitLink(report, about, line) : label && nameLink(report, variant.event, about);
  const isEstimate = (cell) => Array.isArray(cell) && cell[2] != null;
  const marked = table.rows.some(({ cells }) => cells.some(isEstimate));
  const legend = table.rows.length > 0 && table.legend;

  return [
    dataTable(name, table, { linkOf, detailOf }),
    (legend || marked) && note(legend, " ", marked && RELOAD_MARKS),
    notesOf(table, report),
  ];
}

export function viewTables(report, { name, variants }, render = viewTable) {
  const options = variants.map((one) => ({ ...one, label: one.event ?? `By ${one.by}` }));
  const label = options[0].event ? "Weigh by" : "Group";
  return switcher(label, options, (variant) => render(report, name, variant));
}
