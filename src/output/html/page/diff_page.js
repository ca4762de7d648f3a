// SPDX-License-Identifier: BSD-2-Clause
// The page of `diff`. Verdicts come with the data; nothing is judged here.
import { CallTree, ROOT } from "./call_tree.js";
import { chooser, html, note, readBlock, toolbar } from "./dom.js";
import { neutralColour, tint } from "./flame_colours.js";
import { FlameGraph, frameFigures } from "./flame_graph.js";
import { ABSENT, countText, percentText, plural } from "./format.js";
import { RELOAD_MARKS, reloadText, signedText, timeText } from "./format.js";
import { callouts, section, showPage, tiles } from "./layout.js";
import { methodFacts } from "./method.js";
import { dataTable } from "./table.js";

const VERDICT_TEXTS = { unjudged: "", noise: "within noise", lower: "lower", higher: "higher" };

// How one side, and a change, are spelled: as weights, or as shares of each profile.
function diffSpelling(view, whole) {
  const unit = view.unit === "nanoseconds" ? timeText : countText;
  const marked = (value, state, format) =>
    state ? reloadText(value, state, format) : format(value);
  const weight = (side) => marked(side.weight, side.reload_state, unit);
  const share = (side) => marked(side.share, side.reload_state, percentText);
  const sizeText = view.normalised ? (size) => percentText(size / whole) : unit;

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

function diffFlame(view) {
  const changes = readBlock("changes");
  const graph = new FlameGraph(new CallTree(readBlock("calls")));
  const spell = diffSpelling(view, changes.whole);
  const widths = [
    { label: "Both", title: "The sum of the two, so that nothing is hidden", old: 1, new: 1 },
    { label: "Old", old: 1, new: 0 },
    { label: "New", old: 0, new: 1 },
  ];
  const describe = (call) => {
    const row = changeOfCall(changes, call);
    return frameFigures(
      `${spell.side(row.old)} → ${spell.side(row.new)}`,
      `${signedText(row.change, spell.size)} (${relativeText(row)})`,
      row.verdict !== "unjudged" && `${VERDICT_TEXTS[row.verdict]} (±${spell.size(row.noise)})`
    );
  };
  const sample = (relative, text) => [changeColour({ change: relative, relative }), text];
  const show = (width) => {
    const weightOf = (row) => row[0] * changes.scale * width.old + row[1] * width.new;
    const weights = changes.rows.map(weightOf);

    graph.show({
      weights,
      whole: weights[ROOT],
      empty: `No stack has ${view.value}.`,
      colour: (call) => changeColour(changeOfCall(changes, call)),
      describe,
      legend: () => [
        sample(-0.5, "halved"),
        sample(-0.1, "lower"),
        [neutralColour(), changes.is_reload ? "same, or unknown" : "within noise"],
        sample(0.1, "higher"),
        sample(1, "doubled, or new"),
      ],
    });
  };

  show(widths[0]);
  return {
    graph,
    content: [toolbar("Widths", chooser("Widths", widths, show), graph.controls), graph.element],
  };
}

function diffTiles(view) {
  const { total } = view;
  const spell = diffSpelling(view, total.new.weight / total.new.share);
  const side = (label, key) => {
    const { samples } = total[key];
    const basis = samples == null ? "counted" : `from ${plural(samples, "sample")}`;
    const detail = `in ${timeText(view[key].duration_ns)}, ${basis}`;
    return { label, value: spell.weight(total[key]), detail };
  };
  const change = {
    label: "Change",
    value: relativeText(total),
    detail: signedText(total.change, spell.size) + (total.verdict === "noise" ? ", in noise" : ""),
    tone: total.verdict,
  };
  const matters = !view.normalised || view.new.recording.filtered;

  return tiles([side("Old", "old"), side("New", "new"), ...(matters ? [change] : [])]);
}

export function showDiff(view) {
  const { graph, content } = diffFlame(view);
  const linkOf = ({ about }, { label }) =>
    label && about.function != null && (() => graph.reveal(about.function));
  const table = (by) => dataTable(`changes by ${by}`, readBlock(by), { linkOf });
  const simulated = view.new.events.some(({ source }) => source === "simulated");
  const method = (side) => html("div", {}, html("h3", {}, side.path), methodFacts(side));
  const noise = view.total.new.reload_state
    ? `Reload is an estimate, so its changes are not judged. ${RELOAD_MARKS}`
    : "Noise is the largest change that sampling explains; runs may differ by more.";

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
      section("functions", "Functions", table("function")),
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
