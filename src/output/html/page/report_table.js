// SPDX-License-Identifier: BSD-2-Clause
// A table that sorts and filters all of its rows, and puts only the first ones on the page.
import { fill, html, note, toolbar } from "./dom.js";
import { ABSENT, countText, plural } from "./format.js";

const FIRST_ROWSOld = 12;
const MORE_ROWSOld = 100;

/*
 * A column has a `title`, and `value(row)`, by which it sorts. It may have:
 *   text(row)   what is shown in place of the value     isName  the value is text
 *   bar(row)    a share, drawn behind the cell          hint    a tooltip for the heading
 *   tone(row)   a class for the cell                    pick(row)  makes the name a button
 */
function cellOf(column, row) {
  const value = column.value(row);
  const plain = column.isName ? value : countText(value);
  const text = (column.text ? column.text(row) : plain) ?? ABSENT;
  const classes = [column.isName && "name", column.bar && "bar", column.tone?.(row)];
  const cell = html(
    "td",
    { class: classes.filter(Boolean).join(" "), title: column.isName && value },
    column.pick ? html("button", { class: "link", onclick: () => column.pick(row) }, text) : text
  );

  if (column.bar) cell.style.setProperty("--share", Math.min(column.bar(row) || 0, 1));
  return cell;
}

// What is absent comes last in both directions.
function sortRowsOld(rows, column, rising) {
  const compare = ([a], [b]) =>
    a == null || b == null ? (a == null) - (b == null) : ((a > b) - (a < b)) * (rising ? 1 : -1);
  const keyed = rows.map((row) => [column.value(row), row]);
  return keyed.sort(compare).map(([, row]) => row);
}

export function dataTableOld(label, columns, allRows) {
  const state = { sorted: allRows, column: null, rising: false, filter: "", shown: FIRST_ROWSOld };
  const names = columns.filter((column) => column.isName);
  const body = html("tbody");
  const count = html("span", { role: "status" });
  const more = html("button", { onclick: showMore }, "Show more");
  const headings = columns.map((column) =>
    html(
      "th",
      { class: column.isName && "name", scope: "col" },
      html("button", { title: column.hint, onclick: () => sortBy(column) }, column.title)
    )
  );

  function update() {
    const matches = (row) =>
      names.some((column) => column.value(row)?.toLowerCase().includes(state.filter));
    const rows = state.filter ? state.sorted.filter(matches) : state.sorted;
    const shown = rows.slice(0, state.shown);

    fill(body, shown.map((row) => html("tr", {}, columns.map((column) => cellOf(column, row)))));
    fill(count, `${countText(shown.length)} of ${plural(rows.length, "row")}`);
    more.hidden = shown.length === rows.length;
  }

  function showMore() {
    state.shown += MORE_ROWSOld;
    update();
  }

  function sortBy(column) {
    state.rising = column === state.column ? !state.rising : Boolean(column.isName);
    state.column = column;
    state.sorted = sortRowsOld(allRows, column, state.rising);
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[columns.indexOf(column)].ariaSort = state.rising ? "ascending" : "descending";
    update();
  }

  function oninput(event) {
    state.filter = event.target.value.toLowerCase();
    update();
  }

  if (!allRows.length) return note("There are no rows.");
  update();
  const table = html("table", { "aria-label": label }, html("thead", {}, html("tr", {}, headings)));
  const filter = html("input", { type: "search", placeholder: "Filter", oninput });
  table.append(body);
  filter.ariaLabel = `Filter ${label}`;
  return html(
    "div",
    { class: "table" },
    html("div", { class: "scrolls" }, table),
    allRows.length > FIRST_ROWSOld && toolbar(filter, count, more)
  );
}
