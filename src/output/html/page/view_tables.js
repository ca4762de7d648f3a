// SPDX-License-Identifier: BSD-2-Clause
// The tables of a report's view, whichever it is, with links into the flame graph.
import { note, readBlock, switcher } from "./dom.js";
import { cgroupName, RELOAD_MARKS } from "./format.js";
import { notesOf } from "./layout.js";
import { dataTable } from "./table.js";
import { placeShortener } from "./table_text.js";

// A line below a wait, such as "user: poll < main", leads to its first frame.
function waitLink(report, about, line) {
  const [, side, name] = line.match(/^(\w+): +(.*?)(?: < |$)/) ?? [];
  return about?.site != null && (() => report.flame.revealWait(about, name, side === "kernel"));
}

// Only the name of a function or a process is a link, since the graph knows no thread or object.
function nameLink(report, type, about, { label, name }) {
  if (!report.flame.revealProcess) return null;
  if (about?.function != null) return label && (() => report.flame.revealFunction(about, type));
  if (about?.pid == null || name !== ("process_comm" in about ? "process_comm" : "comm"))
    return null;
  return () => report.flame.revealProcess({ ...about, comm: about[name] });
}

// The folders of a source file stay in its tooltip.
function withShortLines(table) {
  const at = table.columns.findIndex(({ title }) => title === "LINE");

  if (at >= 0) table.columns[at].shorten = placeShortener(table.rows.map(({ cells }) => cells[at]));
  return table;
}

// Text shows cgroups as a tree of last names, which sorting and filtering would tear apart.
function withWholeCgroups(table) {
  const at = table.columns.findIndex(({ label, name }) => label && name === "cgroup");

  if (at >= 0) for (const row of table.rows) row.cells[at] = cgroupName(row.about);
  return table;
}

// `variant` is one of those of a view in the block "views".
export function viewTable(report, name, variant, detailOf) {
  const table = withShortLines(withWholeCgroups(readBlock(variant.block)));
  const linkOf = ({ about }, { line, ...column }) =>
    line ? waitLink(report, about, line) : nameLink(report, variant.event, about, column);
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
