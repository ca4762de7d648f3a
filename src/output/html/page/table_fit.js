// SPDX-License-Identifier: BSD-2-Clause
// Fits a table to its window as text fits a terminal: the columns that matter least are left out,
// and long names are cut. A button brings back what was left out.
import { fill, html, onWidthChange } from "./dom.js";
import { plural, sumOf } from "./format.js";
import { cellValue } from "./table_text.js";

// In pixels: what a text keeps before a column is left out for it, and the least that it is cut to.
const ROOM_FOR_LABEL = 250;
const ROOM_FOR_TEXT = 180;
const LEAST_TEXT = 130;
const SCROLLED_TEXT = 400;
const ESSENTIAL = 0;

const unfitted = new Set();

// All tables take each step together, so that the browser lays out the page only once for them.
function fitTables() {
  const fits = [...unfitted];

  unfitted.clear();
  fits.forEach(({ table }) => table.classList.remove("fitted"));
  fits.forEach((fit) => fit.measure());
  fits.forEach((fit) => fit.apply());
}

export class TableFit {
  // `onToggle` runs when the button has changed which columns are shown.
  constructor(table, columns, onToggle) {
    const onclick = () => {
      this.showsAll = !this.showsAll;
      onToggle();
    };

    this.table = table;
    this.columns = columns;
    this.leftOut = new Set();
    this.showsAll = false;
    this.button = html("button", { class: "end", hidden: "", onclick });
    this.element = html("div", { class: "scrolls" }, table);
    onWidthChange(this.element, () => this.refit());
  }

  shows(index) {
    return this.showsAll || !this.leftOut.has(index);
  }

  // The column `sortedBy` is never left out. Among equals, one that is 0 in `firstRow` goes first.
  // With `sameColumns`, only the widths change.
  refit(wishes = this.wishes) {
    this.wishes = wishes;
    if (!unfitted.size) requestAnimationFrame(fitTables);
    unfitted.add(this);
  }

  measure() {
    const widthOf = (heading) => Math.ceil(heading.getBoundingClientRect().width);

    this.room = this.element.clientWidth;
    this.wanted = [...this.table.rows[0].cells].map(widthOf);
  }

  // Figures are never cut.
  widthOf(index, limit) {
    return Math.min(this.wanted[index], this.columns[index].type === "text" ? limit : Infinity);
  }

  chooseLeftOut() {
    const { columns } = this;
    const need = (i) =>
      this.widthOf(i, columns[i].key || columns[i].label ? ROOM_FOR_LABEL : ROOM_FOR_TEXT);
    const importance = (i) => (i === this.wishes.sortedBy ? ESSENTIAL : columns[i].importance);
    const isZero = (i) => cellValue(this.wishes.firstRow?.cells[i]) === 0;
    const byNeed = (a, b) => importance(a) - importance(b) || isZero(a) - isZero(b);
    const kept = [...columns.keys()].sort(byNeed);

    this.leftOut.clear();
    while (sumOf(kept, need) > this.room && importance(kept.at(-1)) > ESSENTIAL)
      this.leftOut.add(kept.pop());
  }

  // The width that the longest texts are cut to.
  textLimit(shown) {
    const overflows = (limit) => sumOf(shown, (i) => this.widthOf(i, limit)) > this.room;
    let limit = this.room;

    if (this.showsAll && this.leftOut.size) return SCROLLED_TEXT;
    while (limit > LEAST_TEXT && overflows(limit)) limit -= 2;
    return limit;
  }

  apply() {
    if (!this.wishes.sameColumns) this.chooseLeftOut();
    const shown = [...this.columns.keys()].filter((i) => this.shows(i));
    const limit = this.textLimit(shown);
    const [head] = this.table.rows;

    for (const i of shown) head.cells[i].style.setProperty("--width", this.widthOf(i, limit));
    for (const { classList, cells } of this.table.rows) {
      if (classList.contains("detail")) cells[0].colSpan = shown.length + 1;
      else [...cells].forEach((cell, i) => cell.classList.toggle("left-out", !this.shows(i)));
    }
    this.table.classList.add("fitted");
    this.button.hidden = !this.leftOut.size;
    this.button.title = [...this.leftOut].map((i) => this.columns[i].title).join(", ");
    const more = `Show ${plural(this.leftOut.size, "more column")}`;
    fill(this.button, this.showsAll ? "Fit the window" : more);
  }
}
