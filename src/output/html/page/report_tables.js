// SPDX-License-Identifier: BSD-2-Clause
// The report's tables of code, wait sites, processes and cgroups.
import { note, readBlock, switcher } from "./dom.js";
import { ABSENT, cgroupName, countText, percentText, processName } from "./format.js";
import { RELOAD_MARKS, reloadText, scaledText, timeText } from "./format.js";
import { notesOf } from "./layout.js";
import { LEAF, MIGRATED, OWNER, PREEMPTED } from "./stacks.js";
import { dataTableOld } from "./report_table.js";

// Every wait ends in these, so they tell none from another.
const SCHEDULER = /^(schedule$|__schedule$|finish_task_switch)/;
const SITE_FRAMES = 6;

function figureColumn(title, value, format, more = {}) {
  return { title, value, text: (row) => format(value(row)), ...more };
}

function shareColumn(title, value, hint) {
  return figureColumn(title, value, percentText, { bar: value, hint });
}

function nameColumn(title, value, more = {}) {
  return { title, value, isName: true, ...more };
}

function codeColumns(report, series, byLine, rows) {
  const { name } = series;
  const share = (weight) => (weight == null || !series.whole ? null : weight / series.whole);
  const ratio = (row) => row.miss_ratio[name];
  const place = ({ source, line }) => (line ? `${source}:${line}` : source);

  return [
    shareColumn("Self", (row) => share(row.self[name]), "In the code itself"),
    shareColumn("Total", (row) => share(row.total[name]), "With all that it calls"),
    figureColumn(name, (row) => row.self[name], series.text),
    figureColumn("Samples", (row) => row.samples[name], countText),
    rows.some((row) => ratio(row) != null) && figureColumn("Miss ratio", ratio, percentText),
    byLine && nameColumn("Line", place, { text: (row) => place(row)?.replace(/.*\//, "") }),
    nameColumn("Function", (row) => row.function, {
      text: (row) => row.function + (row.inlined ? " (inlined)" : ""),
      pick: (row) => report.reveal({ series: name, name: row.function }),
    }),
    nameColumn("File", (row) => row.file, { text: (row) => row.file?.replace(/.*\//, "") }),
  ].filter(Boolean);
}

// `id` is "functions" or "lines".
export function codeTable(report, id) {
  const view = readBlock(id);
  const all = [...report.samples.series, ...report.waits.series];
  const held = all.filter(({ name }) => Object.keys(view.rows[0]?.self ?? {}).includes(name));
  const render = (series) => {
    const rows = view.rows.filter((row) => row.total[series.name] !== 0);

    rows.sort((a, b) => b.self[series.name] - a.self[series.name]);
    return dataTableOld(id, codeColumns(report, series, id === "lines", rows), rows);
  };
  const first = held.find(({ name }) => name === report.page.event);

  return [
    held.length ? switcher("Weigh by", held, render, first) : note("There are no samples."),
    notesOf(view, report.summary),
  ];
}

// One side of a wait's stack, from the scheduler's caller up to main().
function siteNames(tree, leaf, kernel) {
  const calls = tree.path(leaf).slice(2).reverse();
  const names = calls.filter((call) => tree.kernel[call] === kernel).map((call) => tree.name(call));

  while (kernel && names.length > 1 && SCHEDULER.test(names[0])) names.shift();
  return names.slice(0, names.indexOf("main") + 1 || names.length);
}

function siteColumn(report, title, kernel, depth) {
  const { owners, series } = report.waits;
  const names = (row) => siteNames(report.tree, row[LEAF], kernel);

  return nameColumn(title, (row) => names(row).join(" ← ") || null, {
    text: (row) => names(row).slice(0, depth).join(" ← ") || null,
    tone: () => (kernel ? "narrow" : "wide"),
    pick: (row) =>
      report.reveal({ series: series[0].name, owner: owners[row[OWNER]], name: names(row)[0] }),
  });
}

export function waitTable(report) {
  const { rows, series, owners } = report.waits;
  if (!series.length) return note("Waits were not recorded (--mode on-cpu).");

  const [time, waits] = series;
  const reload = series.find(({ name }) => name === `${report.page.event}-reload`);
  const reloadOf = (row) => (reload.state(row) === "unknown" ? null : reload.weight(row));
  const perWait = (row) => (reloadOf(row) == null ? null : reloadOf(row) / waits.weight(row));
  const decimals = (value) => (value < 100 ? value.toFixed(2) : countText(value));
  const reloadColumn = (title, value, format) => ({
    title,
    value,
    text: (row) => reloadText(value(row), reload.state(row), format),
  });
  const cause = (row) =>
    (row[PREEMPTED] ? "preempted" : "slept") + (row[MIGRATED] ? ", moved" : "");
  const columns = [
    figureColumn("Off-CPU", time.weight, timeText, { bar: (row) => time.weight(row) / time.whole }),
    figureColumn("Waits", waits.weight, countText),
    reload && { ...reloadColumn("Reload", reloadOf), bar: (row) => reloadOf(row) / reload.whole },
    reload && reloadColumn("Per wait", perWait, decimals),
    nameColumn("Cause", cause),
    nameColumn("Process", (row) => processName(owners[row[OWNER]])),
    siteColumn(report, "Where", 0, SITE_FRAMES),
    siteColumn(report, "In the kernel", 1, 2),
  ];
  const ordered = reload ? [...rows].sort((a, b) => reload.weight(b) - reload.weight(a)) : rows;

  return [dataTableOld("wait sites", columns.filter(Boolean), ordered), reload && note(RELOAD_MARKS)];
}

function countColumn(report, event, title, counts = "counts", coverage = "coverage") {
  const format = report.formatOf(event.name);
  const value = (row) => row[counts]?.[event.name];

  return {
    title,
    value,
    text: (row) => scaledText(value(row), row[coverage]?.[event.name], format),
    bar: event.name === report.page.event && ((row) => value(row) / event.total),
  };
}

// The page's event comes first.
function countColumns(report) {
  const counted = report.summary.events.filter((event) => event.total != null);
  const isLead = (event) => event.name === report.page.event;
  const ordered = counted.sort((a, b) => isLead(b) - isLead(a));
  return ordered.map((event) => countColumn(report, event, event.name));
}

function timeColumns() {
  const offCpu = (row) => (row.kind === "idle" ? null : row.off_cpu_ns);
  return [
    figureColumn("On-CPU", (row) => row.on_cpu_ns, timeText),
    figureColumn("Off-CPU", offCpu, timeText),
  ];
}

function splitColumns(event, rows) {
  const parts = [
    ["Steady", "steady", "Misses that a warm cache would have had too"],
    ["Slept", "after_sleep", "Reload after sleep"],
    ["Preempted", "after_preemption", "Reload after preemption"],
    ["Migrated", "after_migration", "Reload after a move to another CPU"],
  ];
  const columnOf = ([title, key, hint]) => {
    const text = ({ split }) => {
      const shown = reloadText(split[event][key], split[event].state);
      return key === "steady" ? shown.replace("≥", "≤") : shown;
    };
    return { title, hint, value: (row) => row.split[event][key], text };
  };
  return rows.some((row) => row.reload[event] != null) ? parts.map(columnOf) : [];
}

function cgroupColumn() {
  const text = (row) => (row.cgroup == null && row.pid != null ? ABSENT : cgroupName(row));
  return nameColumn("Cgroup", (row) => row.cgroup, { text });
}

export function processTable(report) {
  const { rows } = report.summary;
  const split = splitColumns(report.page.event, rows);
  const [lead, ...others] = countColumns(report);
  const columns = [
    nameColumn("Process", processName, { pick: (owner) => report.reveal({ owner }) }),
    lead,
    ...split,
    ...others,
    ...timeColumns(),
    cgroupColumn(),
  ];

  return [
    dataTableOld("processes", columns.filter(Boolean), rows),
    split.length > 0 &&
      note(
        `The count of ${report.page.event} is split into steady running and reload after each `,
        `kind of wait. ${RELOAD_MARKS}`
      ),
  ];
}

export function cgroupTable(report) {
  const { rows } = readBlock("cgroups");
  const { event } = report.page;
  const meaning = report.summary.events.find(({ name }) => name === event);
  const hasReload = rows.some((row) => row.reload?.[event] != null);
  const evictor = (row) => row.main_evictor[event] && cgroupName(row.main_evictor[event]);
  const [lead, ...others] = countColumns(report);
  const columns = [
    cgroupColumn(),
    lead,
    countColumn(report, meaning, "With all below", "subtree", "subtree_coverage"),
    hasReload && {
      title: "Reload",
      value: (row) => row.reload[event],
      text: (row) => reloadText(row.reload[event], row.reload_states[event]),
    },
    hasReload && nameColumn("Main evictor", evictor),
    ...others,
    ...timeColumns(),
  ];

  return dataTableOld("cgroups", columns.filter(Boolean), rows);
}
