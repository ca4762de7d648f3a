// SPDX-License-Identifier: BSD-2-Clause
// Draws a table that describes itself (table_write() in output/table/table.h). It sorts and filters
// all of its rows, and puts only the first ones on the page.
import { followLink } from "./back.js";
import { fill, html, note, offerMore, toolbar } from "./dom.js";
import { countText, plural } from "./format.js";
import { TableFit } from "./table_fit.js";
import { cellValue, detailLines, rowFilter, shownText, sortRows } from "./table_text.js";

const FIRST_ROWS = 12;
const MORE_ROWS = 100;

// A verdict colours itself, and the changes that lead up to it.
function verdictOf(columns, { cells }, index) {
  const at = columns.findIndex(({ title }, i) => i >= index && title.endsWith("VERDICT"));
  const isChange = Array.isArray(cells[index]) && /^[+-]/.test(cells[index][1]);
  return (at === index || isChange) && cells[at];
}

// A share is drawn as it is, and any other figure against the largest in its column.
function barScales({ columns, rows }) {
  const largest = (i) => rows.reduce((most, row) => Math.max(most, cellValue(row.cells[i])), 0);
  return columns.map(({ bar, type }, i) => bar && (type === "percent" ? 1 : largest(i)));
}

function linked(go, content) {
  const onclick = (event) => followLink(event.currentTarget, go);
  return go ? html("button", { class: "link", onclick }, content) : content;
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
    const cutsStart = column.cut === "start";
    const kinds = [isText && "name", isProse && "prose", cutsStart && "path", scales[i] && "bar"];
    const classes = [...kinds, column.tone, verdictOf(columns, row, i)].filter(Boolean).join(" ");
    // A path's cell runs from right to left, so that its start is cut, and its text must not.
    const text = html("bdi", { dir: "ltr" }, shownText(column, cell));
    const content = linked(cell && linkOf?.(row, column), text);
    const element = html("td", { class: classes, title: isText && cell }, content);

    if (scales[i]) element.style.setProperty("--share", Math.min(cellValue(cell) / scales[i], 1));
    return element;
  }

  function detailElement(row) {
    const element = (line) => html("div", {}, linked(linkOf?.(row, { line }), line));
    const content = detailOf?.(row) ?? detailLines(row).map(element);
    return html("tr", { class: "detail" }, html("td", { colspan: columns.length }, content));
  }

  return (row) => [
    html("tr", {}, columns.map((column, i) => cellElement(row, column, i))),
    row.detail ? detailElement(row) : null,
  ];
}

function panelTable(label, table, { firstRows = FIRST_ROWS, ...drawing }) {
  const { columns, rows: allRows } = table;
  const state = { sorted: allRows, column: null, rising: false, shown: firstRows };
  const elementsOf = rowMaker(table, drawing);
  const headings = columns.map((column, i) =>
    html(
      "th",
      { class: column.type === "text" && "name", scope: "col" },
      html("button", { title: column.help, onclick: () => sortBy(i) }, column.title)
    )
  );
  const head = html("thead", {}, html("tr", {}, headings));
  const body = html("tbody");
  const fit = new TableFit(html("table", { "aria-label": label }, head, body), columns, update);
  const filter = rowFilter(columns, (i) => fit.shows(i));
  const field = html("input", { type: "search", placeholder: "Filter", oninput });
  const count = html("span", { role: "status" });
  const more = html("button", { class: "more", onclick: showMore });
  const controls = toolbar(allRows.length > FIRST_ROWS && [field, count], fit.button);
  const element = html("div", { class: "table" }, controls, fit.element, more);

  function update() {
    const filtered = field.value.trim() !== "";
    const rows = filter(state.sorted, field.value);
    const shown = rows.slice(0, state.shown);

    fill(body, shown.map(elementsOf));
    fill(count, `${countText(shown.length)} of ${plural(rows.length, "row")}`);
    offerMore(more, shown.length < rows.length);
    element.classList.toggle("filtered", filtered);
    fit.refit({ sortedBy: state.column, firstRow: allRows[0], sameColumns: filtered });
  }

  function showMore() {
    state.shown += MORE_ROWS;
    update();
  }

  function sortBy(index) {
    state.rising = index === state.column ? !state.rising : columns[index].type === "text";
    state.column = index;
    state.sorted = sortRows(table, index, state.rising);
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[index].ariaSort = state.rising ? "ascending" : "descending";
    update();
  }

  // A page that shrank near its end would scroll, and take the field away under the reader's hands.
  function oninput() {
    const height = Math.min(element.offsetHeight, innerHeight);

    element.style.minHeight = field.value && `${height}px`;
    update();
  }

  field.ariaLabel = `Filter ${label}`;
  update();
  return element;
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
