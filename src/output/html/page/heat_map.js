// SPDX-License-Identifier: BSD-2-Clause
// Reload by victim and evictor: the evictors view.
import { html, note, readBlock, switcher } from "./dom.js";
import { cgroupName, groupsOf, ownerKey, percentText, plural, processName } from "./format.js";
import { RELOAD_MARKS, reloadText, sumOf } from "./format.js";
import { notesOf } from "./layout.js";

const MOST_VICTIMS = 15;
const MOST_EVICTORS = 8;

// The heaviest owners in one role, and the rest as one.
function heatAxis(pairs, role, limit, { nameOf, weightOf }) {
  const groups = groupsOf(pairs, (pair) => ownerKey(pair[role]), weightOf);
  const rest = groups.length > limit + 1 ? groups.splice(limit) : [];
  const lines = groups.map(({ rows }) => ({ name: nameOf(rows[0][role]), rows }));

  if (rest.length)
    lines.push({ name: plural(rest.length, "other"), rows: rest.flatMap(({ rows }) => rows) });
  return lines;
}

function heatTable(pairs, grouping) {
  const total = (rows) => sumOf(rows, grouping.weightOf);
  const text = (rows) => {
    const bound = rows.some((pair) => pair.reload_state === "lower-bound");
    return reloadText(total(rows), bound ? "lower-bound" : "estimate");
  };
  const victims = heatAxis(pairs, "victim", MOST_VICTIMS, grouping);
  const evictors = heatAxis(pairs, "evictor", MOST_EVICTORS, grouping);
  const members = evictors.map(({ rows }) => new Set(rows));
  const grid = victims.map(({ rows }) => members.map((set) => rows.filter((row) => set.has(row))));
  const peak = Math.max(...grid.flat().map(total));
  const heading = (name, scope) => html("th", { scope, title: name }, name);
  const cell = (rows, victim) => {
    if (!rows.length) return html("td");
    const share = html("small", {}, percentText(total(rows) / total(victim.rows)));
    const heat = Math.sqrt(total(rows) / peak);
    const element = html("td", { class: heat > 0.75 ? "hot" : "warm" }, text(rows), share);

    element.style.setProperty("--heat", heat);
    return element;
  };
  const line = (victim, i) =>
    html(
      "tr",
      {},
      heading(victim.name, "row"),
      grid[i].map((rows) => cell(rows, victim)),
      html("td", { class: "sum" }, text(victim.rows))
    );
  const head = ["Victim ↓  Evictor →", ...evictors.map(({ name }) => name), "In all"];

  return html(
    "table",
    { class: "heat", "aria-label": "Reload by victim and evictor" },
    html("thead", {}, html("tr", {}, head.map((name) => heading(name, "col")))),
    html("tbody", {}, victims.map(line))
  );
}

export function heatMap({ page, summary }) {
  const weightOf = (pair) => pair.reload[page.event];
  const groupings = [
    { label: "By process", view: readBlock("evictors-process"), nameOf: processName, weightOf },
    { label: "By cgroup", view: readBlock("evictors-cgroup"), nameOf: cgroupName, weightOf },
  ];
  const pairsOf = (grouping) => grouping.view.rows.filter(weightOf);
  const render = (grouping) =>
    html("div", { class: "scrolls" }, heatTable(pairsOf(grouping), grouping));
  const notes = notesOf(groupings[0].view, summary);

  if (!pairsOf(groupings[0]).length) return [note("Nobody is blamed."), notes];
  return [
    switcher("Group", groupings, render),
    note(
      `A victim's reload of ${page.event} is shared among those who used its cache while it `,
      "waited; percentages are of that victim's. [idle] means that nobody did, and [migration] ",
      "that it came back to another cache. Victims whose reload is unknown are left out. ",
      RELOAD_MARKS
    ),
    notes,
  ];
}
