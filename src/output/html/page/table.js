// SPDX-License-Identifier: BSD-2-Clause
// Draws a table that describes itself (table_write() in output/table/table.h). It sorts and filters
// all of its rows, and puts only the first ones on the page.
import { fill, html, note, toolbar } from "./dom.js";
import { ABSENT, countText, plural, typeset } from "./format.js";

const FIRST_ROWS = 12;
const MORE_ROWS = 100;

// What a cell sorts by; null if it is absent or blank. A change comes as its size and a sign.
function cellValue(cell) {
  if (!Array.isArray(cell)) return cell || null;
  return cell[1].startsWith("-") ? -Math.abs(cell[0]) : cell[0];
}

export function cellText(cell) {
  return Array.isArray(cell) ? typeset(cell[1]) : cell ?? ABSENT;
}

// What is absent comes last in both directions.
function sortRows(rows, index, rising) {
  const compare = ([a], [b]) =>
    a == null || b == null ? (a == null) - (b == null) : ((a > b) - (a < b)) * (rising ? 1 : -1);
  const keyed = rows.map((row) => [cellValue(row.cells[index]), row]);
  return keyed.sort(compare).map(([, row]) => row);
}

// A verdict colours itself, and the changes that lead up to it.
function verdictOf(columns, { cells }, index) {
  const at = columns.findIndex(({ title }, i) => i >= index && title === "VERDICT");
  const isChange = Array.isArray(cells[index]) && /^[+-]/.test(cells[index][1]);
  return (at === index || isChange) && cells[at];
}

// A share is drawn as it is, and any other figure against the largest in its column.
function barScales({ columns, rows }) {
  const largest = (i) => rows.reduce((most, row) => Math.max(most, cellValue(row.cells[i])), 0);
  return columns.map(({ bar, type }, i) => bar && (type === "percent" ? 1 : largest(i)));
}

function linked(onclick, text) {
  return onclick ? html("button", { class: "link", onclick }, text) : text;
}

// `linkOf(row, column)` may give a function, which makes that cell a button. For a line of a row's
// detail, it gets `{ line }` in place of a column. `detailOf(row)` may draw the detail instead.
function rowMaker(table, { linkOf, detailOf }) {
  const { columns } = table;
  const scales = barScales(table);

  function cellElement(row, column, i) {
    const cell = row.cells[i];
    const isText = column.type === "text";
    const isProse = isText && !column.label && i === columns.length - 1 && /. .+ ./.test(cell);
    const kinds = [isText && "name", isProse && "prose", scales[i] && "bar", column.tone];
    const classes = [...kinds, verdictOf(columns, row, i)].filter(Boolean).join(" ");
    const content = linked(cell && linkOf?.(row, column), cellText(cell));
    const element = html("td", { class: classes, title: isText && cell }, content);

    if (scales[i]) element.style.setProperty("--share", Math.min(cellValue(cell) / scales[i], 1));
    return element;
  }

  function detailElement(row) {
    const lines = row.detail.split("\n").map((line) => line.trim()).filter(Boolean);
    const element = (line) => html("div", { title: line }, linked(linkOf?.(row, { line }), line));
    const cell = html("td", { colspan: columns.length }, detailOf?.(row) ?? lines.map(element));
    return html("tr", { class: "detail" }, cell);
  }

  return (row) => [
    html("tr", {}, columns.map((column, i) => cellElement(row, column, i))),
    row.detail ? detailElement(row) : null,
  ];
}

function panelTable(label, table, { firstRows = FIRST_ROWS, ...drawing }) {
  const { columns, rows: allRows } = table;
  const state = { sorted: allRows, column: null, rising: false, filter: "", shown: firstRows };
  const elementsOf = rowMaker(table, drawing);
  const body = html("tbody");
  const count = html("span", { role: "status" });
  const more = html("button", { onclick: showMore }, "Show more");
  const headings = columns.map((column, i) =>
    html(
      "th",
      { class: column.type === "text" && "name", scope: "col" },
      html("button", { title: column.help, onclick: () => sortBy(i) }, column.title)
    )
  );

  function update() {
    const matches = (cell) => typeof cell === "string" && cell.toLowerCase().includes(state.filter);
    const hasMatch = (row) => row.cells.some(matches) || matches(row.detail);
    const rows = state.filter ? state.sorted.filter(hasMatch) : state.sorted;
    const shown = rows.slice(0, state.shown);

    fill(body, shown.map(elementsOf));
    fill(count, `${countText(shown.length)} of ${plural(rows.length, "row")}`);
    more.hidden = shown.length === rows.length;
  }

  function showMore() {
    state.shown += MORE_ROWS;
    update();
  }

  function sortBy(index) {
    state.rising = index === state.column ? !state.rising : columns[index].type === "text";
    state.column = index;
    state.sorted = sortRows(allRows, index, state.rising);
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[index].ariaSort = state.rising ? "ascending" : "descending";
    update();
  }

  function oninput(event) {
    state.filter = event.target.value.toLowerCase();
    update();
  }

  update();
  const head = html("thead", {}, html("tr", {}, headings));
  const filter = html("input", { type: "search", placeholder: "Filter", oninput });
  filter.ariaLabel = `Filter ${label}`;
  return html(
    "div",
    { class: "table" },
    html("div", { class: "scrolls" }, html("table", { "aria-label": label }, head, body)),
    allRows.length > FIRST_ROWS && toolbar(filter, count, more)
  );
}

// As in text, columns with a `panel` stand in a table of their own, which repeats the keys.
export function dataTable(label, { columns, rows }, options = {}) {
  const panelOf = (panel) => {
    const belongs = (_, i) => columns[i].key || columns[i].panel === panel;
    const part = {
      columns: columns.filter(belongs),
      rows: rows.map((row) => ({ ...row, cells: row.cells.filter(belongs) })),
    };
    return [panel && html("h3", {}, panel), panelTable(panel ?? label, part, options)];
  };
  const panels = new Set(columns.map(({ panel }) => panel));

  return rows.length ? html("div", {}, [...panels].map(panelOf)) : note("There are no rows.");
}
