// SPDX-License-Identifier: BSD-2-Clause
// The report's flame graph: what weighs it, what colours it, and whose stacks it shows.
import { ROOT } from "./call_tree.js";
import { chooser, fill, html, note, toolbar } from "./dom.js";
import { nameColour, neutralColour, ratioColour } from "./flame_colours.js";
import { FlameGraph, frameFigures } from "./flame_graph.js";
import { cgroupName, groupsOf, ownerKey, percentText, plural, processName } from "./format.js";
import { RELOAD_MARKS } from "./format.js";
import { isSimulated } from "./method.js";
import { OWNER, waitSite } from "./stacks.js";

const HUES = { user: 32, waiting: 205, kernel: 140 };
const LISTED_PROCESSES = 200;

// ratio(call) is NaN where the samples do not support one, as in the table of functions.
function ratiosOf({ tree, page }, misses, rows) {
  const accesses = misses.stacks.types[misses.accesses];
  const [missed, accessed] = [misses, accesses].map((type) => tree.totals(rows, type.counted));
  const samples = [misses, accesses].map((type) => tree.totals(rows, type.samples));
  const enough = (call) => samples.every((counts) => counts[call] >= page.ratio_samples);
  return (call) => (enough(call) ? missed[call] / accessed[call] : NaN);
}

// The sample type of misses whose ratio applies while `type` weighs the graph.
function missesFor(type) {
  const all = type.stacks.types;
  return [type, ...all].find(
    (misses) => misses.accesses != null && (misses === type || all[misses.accesses] === type)
  );
}

function colouring({ tree, page }, hue, ratio) {
  const ofRatio = (share) => [ratioColour(share), `${100 * share}%`];

  if (ratio)
    return {
      colour: (call) => (Number.isNaN(ratio(call)) ? neutralColour() : ratioColour(ratio(call))),
      legend: () => [
        ...[0, 0.05, 0.2, 0.5, 1].map(ofRatio),
        [neutralColour(), `under ${page.ratio_samples} samples`],
      ],
    };
  return {
    colour: (call) =>
      tree.isCommand(call)
        ? neutralColour()
        : nameColour(tree.name(call), tree.kernel[call] ? HUES.kernel : hue),
    legend: () => [
      [neutralColour(), "command"],
      [nameColour("m", hue), "user"],
      [nameColour("m", HUES.kernel), "kernel"],
    ],
  };
}

// A `scope` has a process's `key` and `name`, and perhaps one wait `site`. It is null for all.
function rowsIn(stacks, scope) {
  if (!scope) return stacks.rows;
  const chosen = stacks.owners.map((owner) => ownerKey(owner) === scope.key);
  const atSite = (row) => scope.site == null || waitSite(row) === scope.site;
  return stacks.rows.filter((row) => chosen[row[OWNER]] && atSite(row));
}

function flameView(report, { type, scope, byRatio }) {
  const { tree } = report;
  const { stacks } = type;
  const rows = rowsIn(stacks, scope);
  const weights = tree.totals(rows, type.weight);
  const samples = tree.totals(rows, type.samples);
  const stateOf = (call) => type.state(call, scope && stacks.owners[rows[0]?.[OWNER]]);
  const ratio = missesFor(type) && ratiosOf(report, missesFor(type), rows);
  const ofWaits = stacks === report.waits;
  const unknown = rows.length > 0 && stateOf(ROOT) === "unknown";
  const ratioText = (share) =>
    Number.isNaN(share) ? "too few samples" : `~${percentText(share, true)}`;

  return {
    weights,
    whole: scope ? weights[ROOT] : type.whole,
    wholeName: scope?.name ?? "all",
    empty: unknown ? "This is unknown here: too few samples." : `No stack has ${type.name}.`,
    ...colouring(report, ofWaits && !type.is_reload ? HUES.waiting : HUES.user, byRatio && ratio),
    describe: (call) =>
      frameFigures(
        `${type.text(weights[call], stateOf(call))} ${type.name}`,
        `${percentText(weights[call] / type.whole)} of all`,
        !isSimulated(report.summary) && plural(samples[call], ofWaits ? "sampled wait" : "sample"),
        ratio && `miss ratio: ${ratioText(ratio(call))}`
      ),
  };
}

function remarkOn(type, ofWaits, simulated) {
  const unknown = type.stacks.owners.some((owner) => type.state(ROOT, owner) === "unknown");

  if (type.is_reload)
    return [
      "These are the misses above the warm rate after waking, which are refill or new work. ",
      `They are charged to the stack that waited. ${RELOAD_MARKS}`,
      unknown && " Processes whose reload is unknown are left out.",
    ];
  if (simulated) return "These counts are simulated.";
  if (ofWaits) return "Short waits are sampled and weighted, so these are estimates.";
  return [
    "Weights are estimated from samples.",
    !missesFor(type) && ` There is no miss ratio: ${type.no_ratio}.`,
  ];
}

function processScope(owner) {
  return { key: ownerKey(owner), name: processName(owner), cgroup: cgroupName(owner) };
}

// Those with samples come first, the heaviest at the top.
function processScopes({ samples, waits }) {
  const heaviest = ({ rows, owners, types }) =>
    groupsOf(rows, (row) => row[OWNER], types[0]?.weight).map(({ key }) => owners[key]);
  const scopes = [samples, waits].flatMap(heaviest).map(processScope);
  return [...new Map(scopes.map((scope) => [scope.key, scope])).values()];
}

// The menu of whose stacks are shown. show(scope) adds what it lacks, until the next is shown.
function scopeMenu(report, onChoose) {
  const listed = [null, ...processScopes(report).slice(0, LISTED_PROCESSES)];
  const hasTwin = (scope) => listed.some((one) => one?.name === scope.name && one !== scope);
  const nameOf = (scope) => (hasTwin(scope) ? `${scope.name} in ${scope.cgroup}` : scope.name);
  const optionOf = (scope) => html("option", {}, scope ? nameOf(scope) : "All processes");
  const element = html("select", { "aria-label": "Process" }, listed.map(optionOf));

  function show(scope) {
    const at = listed.findIndex((one) => one?.key === scope?.key && scope?.site == null);

    element.length = listed.length;
    if (at < 0) element.append(optionOf(scope));
    element.selectedIndex = at < 0 ? listed.length : at;
  }

  element.addEventListener("change", () => onChoose(listed[element.selectedIndex]));
  return { element, show };
}

// Returns the section's `content`, and the functions that links into it call.
export function reportFlame(report) {
  const { tree, samples, waits } = report;
  const all = [...samples.types, ...waits.types];
  if (!all.length) return { content: note("This profile has no stacks.") };

  const graph = new FlameGraph(tree);
  const typeNamed = (name) => all.find((type) => type.name === name);
  const state = { type: typeNamed(report.page.value) ?? all[0], scope: null };
  const remark = note();
  const typeButtons = chooser("Weigh by", all, (type) => change({ type }), state.type);
  const whose = scopeMenu(report, (scope) => change({ scope }));
  const byRatio = html("input", {
    type: "checkbox",
    onchange: () => change({ byRatio: byRatio.checked }),
  });

  function change(changes) {
    const ofWaits = Object.assign(state, changes).type.stacks === waits;

    if (!ofWaits && state.scope?.site != null) state.scope = state.scope.process;
    whose.show(state.scope);
    graph.show(flameView(report, state));
    byRatio.disabled = !missesFor(state.type);
    fill(remark, remarkOn(state.type, ofWaits, isSimulated(report.summary)));
  }

  function turnTo(scope, type = state.type) {
    state.scope = scope;
    typeButtons.children[all.indexOf(type)].click();
  }

  function revealFunction(about, typeName) {
    turnTo(null, typeNamed(typeName));
    graph.revealFunction(about);
  }

  function revealProcess(owner) {
    turnTo(processScope(owner));
    graph.reveal();
  }

  // Sites may share every frame, and differ only in their cause. So the site is shown alone.
  function revealWait(about, name, kernel) {
    const process = processScope(about);
    const scope = { ...process, process, site: about.site, name: `a wait site of ${process.name}` };
    const calls = tree.path(rowsIn(waits, scope)[0][0]).reverse();
    const isNamed = (call) => tree.name(call) === name && Boolean(tree.kernel[call]) === kernel;

    turnTo(scope, waits.types[0]);
    graph.reveal(calls.find(isNamed) ?? calls[0]);
  }

  change({});
  const ratioSwitch = html("label", {}, byRatio, "Colour by miss ratio");
  const toolbars = [toolbar(typeButtons, ratioSwitch), toolbar(whose.element, graph.controls)];
  return { content: [toolbars, graph.element, remark], revealFunction, revealProcess, revealWait };
}
