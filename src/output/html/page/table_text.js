// SPDX-License-Identifier: BSD-2-Clause
// What a table's cells say. Sorting and filtering go by that, and by nothing that is not shown.
import { printable } from "./dom.js";
import { ABSENT, typeset } from "./format.js";

const NUMBERS = /0x[\da-f]+|\d+/g;

export function cellText(cell) {
  return Array.isArray(cell) ? typeset(cell[1]) : cell ?? ABSENT;
}

// A column may `shorten` its texts.
export function shownText(column, cell) {
  return cell && column.shorten ? column.shorten(cell) : cellText(cell);
}

// null for a text, and for what is absent. A change comes as its size and a sign.
export function cellValue(cell) {
  if (!Array.isArray(cell) || cellText(cell) === ABSENT) return null;
  return cell[1].startsWith("-") ? -Math.abs(cell[0]) : cell[0];
}

// Gives a function that cuts "path:line" to its file's name, and to as many folders before that as
// tell it from the other `places`.
export function placeShortener(places) {
  const pathOf = (place) => place.replace(/:\d+$/, "");
  const endsOf = (path) => path.split("/").map((_, i, parts) => parts.slice(-1 - i).join("/"));
  const paths = [...new Set(places.filter(Boolean).map(pathOf))];
  const uses = new Map();

  for (const end of paths.flatMap(endsOf)) uses.set(end, (uses.get(end) ?? 0) + 1);
  const shortest = (path) => endsOf(path).find((end) => uses.get(end) === 1) ?? path;
  const short = new Map(paths.map((path) => [path, shortest(path)]));
  return (place) => short.get(pathOf(place)) + place.slice(pathOf(place).length);
}

// The numbers in a text are padded, so that line 478 comes before line 2427.
function sortKey(column, cell) {
  const padded = (number) => number.replace("0x", "").padStart(20, "0");

  if (!cell || Array.isArray(cell)) return cellValue(cell);
  return shownText(column, cell).toLowerCase().replace(NUMBERS, padded);
}

// What is absent comes last in both directions.
export function sortRows({ columns, rows }, index, rising) {
  const compare = ([a], [b]) =>
    a == null || b == null ? (a == null) - (b == null) : ((a > b) - (a < b)) * (rising ? 1 : -1);
  const keyed = rows.map((row) => [sortKey(columns[index], row.cells[index]), row]);
  return keyed.sort(compare).map(([, row]) => row);
}

// Gives filter(rows, text): the rows that have each word in their detail, or in a column that
// shows(index) allows.
export function rowFilter(columns, shows) {
  const typed = (text) => printable(text).toLowerCase().replace(/−/g, "-").replace(/µ/g, "u");
  const known = new Map();
  const textsOf = (row) => {
    const cells = () => row.cells.map((cell, i) => shownText(columns[i], cell));

    if (!known.has(row)) known.set(row, [...cells(), ...detailLines(row)].map(typed));
    return known.get(row);
  };
  const has = (row, word) => textsOf(row).some((text, i) => shows(i) && text.includes(word));

  return (rows, text) => {
    const words = text.split(/\s+/).filter(Boolean).map(typed);
    return rows.filter((row) => words.every((word) => has(row, word)));
  };
}

export function detailLines({ detail = "" }) {
  return detail.split("\n").map((line) => line.trim()).filter(Boolean);
}
