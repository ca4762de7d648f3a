// SPDX-License-Identifier: BSD-2-Clause
// The report's flame graph: what weighs it, what colours it, and whose stacks it shows.
import { ROOT } from "./call_tree.js";
import { chooser, fill, html, note, toolbar } from "./dom.js";
import { nameColour, neutralColour, ratioColour } from "./flame_colours.js";
import { FlameGraph, frameFigures } from "./flame_graph.js";
import { groupsOf, ownerKey, percentText, plural, processName, RELOAD_MARKS } from "./format.js";
import { isSimulated } from "./method.js";
import { OWNER } from "./stacks.js";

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
      tree.parent[call] === ROOT
        ? neutralColour()
        : nameColour(tree.name(call), tree.kernel[call] ? HUES.kernel : hue),
    legend: () => [
      [neutralColour(), "command"],
      [nameColour("m", hue), "user"],
      [nameColour("m", HUES.kernel), "kernel"],
    ],
  };
}

function flameView(report, { type, process, byRatio }) {
  const { tree } = report;
  const { stacks } = type;
  const chosen = stacks.owners.map((owner) => !process || ownerKey(owner) === process);
  const rows = stacks.rows.filter((row) => chosen[row[OWNER]]);
  const weights = tree.totals(rows, type.weight);
  const samples = tree.totals(rows, type.samples);
  const stateOf = (call) => type.state(call, process && stacks.owners[chosen.indexOf(true)]);
  const ratio = missesFor(type) && ratiosOf(report, missesFor(type), rows);
  const ofWaits = stacks === report.waits;
  const unknown = rows.length > 0 && stateOf(ROOT) === "unknown";
  const ratioText = (share) => (Number.isNaN(share) ? "too few samples" : `~${percentText(share)}`);

  return {
    weights,
    whole: type.whole,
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

function processOptions(report) {
  const owners = [...report.samples.owners, ...report.waits.owners];
  return groupsOf(owners, ownerKey, () => 0).map(({ key, rows }) => ({
    key,
    name: processName(rows[0]),
  }));
}

// Returns the section's `content`, and reveal({type, owner, name}) for links into it.
export function reportFlame(report) {
  const all = [...report.samples.types, ...report.waits.types];
  if (!all.length) return { content: note("This profile has no stacks."), reveal: () => {} };

  const graph = new FlameGraph(report.tree);
  const state = { type: all.find(({ name }) => name === report.page.value) ?? all[0] };
  const processes = processOptions(report);
  const optionOf = ({ key, name }) => Object.assign(html("option", {}, name), { value: key });
  const change = (changes) => {
    Object.assign(state, changes);
    graph.show(flameView(report, state));
    byRatio.disabled = !missesFor(state.type);
    const ofWaits = state.type.stacks === report.waits;
    fill(remark, remarkOn(state.type, ofWaits, isSimulated(report.summary)));
  };
  const remark = note();
  const typeButtons = chooser("Weigh by", all, (type) => change({ type }), state.type);
  const byRatio = html("input", {
    type: "checkbox",
    onchange: () => change({ byRatio: byRatio.checked }),
  });
  const whose = html(
    "select",
    { "aria-label": "Process", onchange: () => change({ process: whose.value }) },
    html("option", { value: "" }, "All processes"),
    processes.slice(0, LISTED_PROCESSES).map(optionOf)
  );

  function reveal({ type, owner, name }) {
    const key = owner ? ownerKey(owner) : "";

    if (![...whose.options].some((option) => option.value === key))
      whose.append(optionOf({ key, name: processName(owner) }));
    whose.value = state.process = key;
    typeButtons.children[all.indexOf(all.find((one) => one.name === type) ?? state.type)].click();
    graph.reveal(name);
  }

  change({});
  const ratioSwitch = html("label", {}, byRatio, "Colour by miss ratio");
  const toolbars = [toolbar(typeButtons, ratioSwitch), toolbar(whose, graph.controls)];
  return { content: [toolbars, graph.element, remark], reveal };
}
