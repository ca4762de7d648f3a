// SPDX-License-Identifier: BSD-2-Clause
// The page of `diff`. Verdicts come with the data; nothing is judged here.
import { CallTree, ROOT } from "./call_tree.js";
import { chooser, html, note, printable, readBlock, toolbar } from "./dom.js";
import { neutralColour, tint } from "./flame_colours.js";
import { FlameGraph, frameFigures } from "./flame_graph.js";
import { ABSENT, commandName, countText, percentText, plural } from "./format.js";
import { RELOAD_MARKS, reloadText, signedText, timeText } from "./format.js";
import { callouts, section, showPage, tiles } from "./layout.js";
import { methodFacts } from "./method.js";
import { dataTable } from "./table.js";

const VERDICT_TEXTS = { unjudged: "", noise: "within noise", lower: "lower", higher: "higher" };
const NOISE_NOTE = [
  "Noise is the largest change that sampling explains; runs may differ by more. ",
  "A function's frame is one call path, judged by its own samples. ",
  "Its process, or the function as a whole, has more evidence, and may get another verdict.",
];
const TOTAL_NOTE =
  "TOTAL is the change with all that a function calls. The columns before it are of its own code.";

// How one side, and a change, are spelled: as weights, or as shares of each profile.
function diffSpelling(view, whole) {
  const unit = view.unit === "nanoseconds" ? timeText : countText;
  const marked = (value, state, format) =>
    state ? reloadText(value, state, format) : format(value);
  const weight = (side) => marked(side.weight, side.reload_state, unit);
  const share = (side) => marked(side.share, side.reload_state, percentText);
  const sizeText = view.normalised ? (size) => percentText(size / whole, true) : unit;

  return {
    weight,
    side: view.normalised ? share : weight,
    size: (size) => (size == null ? ABSENT : sizeText(size)),
  };
}

function relativeText({ relative, change }) {
  return relative == null && change > 0 ? "new" : signedText(relative, percentText);
}

// A row of the block "changes", with the keys of the total.
function changeOfCall(changes, call) {
  const [before, after, oldState, newState, noise, verdict] = changes.rows[call];
  const scaled = Math.round(before * changes.scale);
  const side = (weight, state, share) => ({
    weight,
    share,
    reload_state: changes.is_reload && changes.states[state],
  });
  const known = [oldState, newState].every((state) => changes.states[state] !== "unknown");
  const change = known ? after - scaled : null;

  return {
    old: side(before, oldState, scaled / changes.whole),
    new: side(after, newState, after / changes.whole),
    change,
    relative: change != null && scaled ? change / scaled : null,
    noise,
    verdict: changes.verdicts[verdict],
  };
}

// A frame that doubled or halved has the deepest colour.
function changeColour({ change, relative, verdict }) {
  if (!change || verdict === "noise") return neutralColour();
  const depth = Math.min(Math.abs(Math.log2(1 + (relative ?? 1))), 1);
  return tint(change > 0 ? 6 : 212, 90, 0.25 + 0.75 * depth);
}

// For what is judged as a whole: the total, and each process.
function ownerSpelling(view) {
  return diffSpelling(view, view.total.new.weight / view.total.new.share);
}

// Gives the verdict of the table `functions` on a call's function, with all that it calls.
function functionVerdicts(tree, { columns, rows }) {
  const at = columns.findIndex(({ title }) => title === "TOTAL VERDICT");
  const keyOf = (name, kernel) => `${Number(kernel)} ${printable(name)}`;
  const entryOf = ({ about, cells }) => [keyOf(about.function, about.kernel), cells[at]];
  const verdicts = new Map(rows.map(entryOf));
  return (call) => verdicts.get(keyOf(tree.name(call), tree.kernel[call]));
}

// The root and the commands have the figures and the verdict of their tile and their table.
function callJudge(view, tree, changes, functions) {
  const nameOf = (row) => printable(commandName(row));
  const commands = new Map(readBlock("commands").rows.map((row) => [nameOf(row), row]));
  const ownerOf = (call) =>
    call === ROOT ? view.total : tree.isCommand(call) && commands.get(tree.name(call));
  const verdictOfFunction = functionVerdicts(tree, functions);
  const changeOf = (call) => ownerOf(call) || changeOfCall(changes, call);

  function describe(call) {
    const row = changeOf(call);
    const spell = ownerOf(call) ? ownerSpelling(view) : diffSpelling(view, changes.whole);
    const inTable = !ownerOf(call) && verdictOfFunction(call);

    return frameFigures(
      `${spell.side(row.old)} → ${spell.side(row.new)}`,
      `${signedText(row.change, spell.size)} (${relativeText(row)})`,
      row.verdict !== "unjudged" && `${VERDICT_TEXTS[row.verdict]} (±${spell.size(row.noise)})`,
      inTable && inTable !== row.verdict && `the function as a whole: ${VERDICT_TEXTS[inTable]}`
    );
  }

  return { describe, colour: (call) => changeColour(changeOf(call)) };
}

// Returns the section's `content`, and the functions that links into it call.
function diffFlame(view, functions) {
  const changes = readBlock("changes");
  const tree = new CallTree(readBlock("calls"));
  const graph = new FlameGraph(tree);
  const judge = callJudge(view, tree, changes, functions);
  const both = "The sum of the two, so that nothing is hidden";
  const widths = [
    { label: "Both", title: both, name: "both", old: 1, new: 1 },
    { label: "Old", name: "the old", old: 1, new: 0 },
    { label: "New", name: "the new", old: 0, new: 1 },
  ];
  const sample = (relative, text) => [changeColour({ change: relative, relative }), text];
  const show = (width) => {
    const weightOf = (row) => row[0] * changes.scale * width.old + row[1] * width.new;
    const weights = changes.rows.map(weightOf);

    graph.show({
      weights,
      whole: weights[ROOT],
      wholeName: width.name,
      empty: `No stack has ${view.value}.`,
      ...judge,
      legend: () => [
        sample(-0.5, "halved"),
        sample(-0.1, "lower"),
        [neutralColour(), changes.is_reload ? "same, or unknown" : "within noise"],
        sample(0.1, "higher"),
        sample(1, "doubled, or new"),
      ],
    });
  };
  const widthButtons = chooser("Widths", widths, show);

  // One side alone may lack what a link leads to.
  function reveal(about) {
    const isCommand = (call) =>
      tree.isCommand(call) && tree.name(call) === printable(commandName(about));

    widthButtons.firstChild.click();
    if (about.function != null) graph.revealFunction(about);
    else graph.reveal(tree.search(isCommand).outermost[0]);
  }

  show(widths[0]);
  return { reveal, content: [toolbar("Widths", widthButtons, graph.controls), graph.element] };
}

function diffTiles(view) {
  const { total } = view;
  const spell = ownerSpelling(view);
  const side = (label, key) => {
    const { samples } = total[key];
    const basis = samples == null ? "counted" : `from ${plural(samples, "sample")}`;
    const detail = `in ${timeText(view[key].duration_ns)}, ${basis}`;
    return { label, value: spell.weight(total[key]), detail };
  };
  const change = {
    label: "Change",
    value: relativeText(total),
    detail: [signedText(total.change, spell.size), total.verdict === "noise" && ", within noise"],
    tone: total.verdict,
  };
  const matters = !view.normalised || view.new.recording.filtered;

  return tiles([side("Old", "old"), side("New", "new"), ...(matters ? [change] : [])]);
}

export function showDiff(view) {
  const functions = readBlock("function");
  const { reveal, content } = diffFlame(view, functions);
  const linkOf = ({ about }, { label }) =>
    label && (about.function != null || "comm" in about) && (() => reveal(about));
  const table = (by, rows = readBlock(by)) => dataTable(`changes by ${by}`, rows, { linkOf });
  const simulated = view.new.events.some(({ source }) => source === "simulated");
  const method = (side) => html("div", {}, html("h3", {}, side.path), methodFacts(side));
  const noise = view.total.new.reload_state
    ? `Reload is an estimate, so its changes are not judged. ${RELOAD_MARKS}`
    : NOISE_NOTE;

  showPage({
    title: `Change in ${view.value}${view.normalised ? ", as shares of each profile" : ""}`,
    subtitle: [
      `${view.old.path} → ${view.new.path}`,
      simulated && " · simulated events",
      view.new.recording.filtered && " · filtered",
    ],
    version: view.version,
    top: [
      callouts("failure", view.limit?.over ? [{ message: view.limit.reason }] : []),
      diffTiles(view),
      callouts("warnings", view.warnings),
    ],
    sections: [
      section("flame-graph", "Flame graph", content, note(noise)),
      section("functions", "Functions", table("function", functions), note(TOTAL_NOTE)),
      section("lines", "Lines", table("line")),
      ...(readBlock("field") ? [section("fields", "Fields", table("field"))] : []),
      section("processes", "Processes", table("process")),
      section("cgroups", "Cgroups", table("cgroup")),
      section(
        "method",
        "How they were measured",
        html("div", { class: "figures" }, method(view.old), method(view.new))
      ),
    ],
  });
}
