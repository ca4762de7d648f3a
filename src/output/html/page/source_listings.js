// SPDX-License-Identifier: BSD-2-Clause
// The source view: each hot function's lines, with their weight.
import { html, note, readBlock } from "./dom.js";
import { percentText } from "./format.js";
import { notesOf } from "./layout.js";
import { cellText } from "./table_text.js";

const OPEN_LISTINGS = 3;

function listingLine({ cells: [share, weight, , , line], about }, previous) {
  const follows = !previous || !about.text || line?.[0] === previous.cells[4]?.[0] + 1;
  const bar = html("td", { class: "bar" }, weight?.[0] > 0 && cellText(share));

  bar.style.setProperty("--share", share?.[0] ?? 0);
  return html(
    "tr",
    { class: !follows && "after-gap" },
    bar,
    html("td", {}, weight?.[0] > 0 && cellText(weight)),
    html("td", { class: "faint" }, cellText(line)),
    html("td", { class: "code" }, about.text)
  );
}

function listingOf(rows, index) {
  const [{ cells, about }] = rows;
  const [, , name, source] = cells;
  const lines = rows.map((row, i) => listingLine(row, rows[i - 1]));

  return html(
    "details",
    { class: "listing", open: index < OPEN_LISTINGS && "" },
    html(
      "summary",
      {},
      html("b", {}, `${percentText(about.function_share)} in ${name}`),
      html("small", {}, source),
      about.changed && html("small", { class: "warning" }, "changed: the text may not match")
    ),
    html("div", { class: "scrolls" }, html("table", { "aria-label": name }, lines))
  );
}

export function sourceListings(report, name, variant) {
  const view = readBlock(variant.block);
  const listings = new Map();

  for (const row of view.rows) {
    const key = JSON.stringify(row.cells.slice(2, 4));
    listings.set(key, [...(listings.get(key) ?? []), row]);
  }
  return [
    listings.size ? [...listings.values()].map(listingOf) : note("There are no rows."),
    notesOf(view, report),
  ];
}
