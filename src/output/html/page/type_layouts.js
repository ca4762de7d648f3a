// SPDX-License-Identifier: BSD-2-Clause
// The fields view: its table, and each hot type drawn in cache lines.
import { html, note, readBlock } from "./dom.js";
import { countText, percentText, plural } from "./format.js";
import { viewTable } from "./view_tables.js";

const LINES_DRAWN_IN_FULL = 8;

// Of a long type: the lines where a member with weight starts, and the first.
function linesToDraw({ size, line_size: lineSize, members }) {
  const count = Math.ceil(size / lineSize);
  const starts = members.filter(({ weight }) => weight).map(({ offset }) => offset / lineSize);

  if (count <= LINES_DRAWN_IN_FULL) return Array.from({ length: count }, (_, line) => line);
  return [...new Set([0, ...starts.map(Math.floor)])].filter((line) => line < count);
}

function memberBox(layout, member, start, peak) {
  const from = Math.max(member.offset, start) - start;
  const to = Math.min(member.offset + member.size, start + layout.line_size) - start;
  const heat = Math.sqrt(member.weight / peak);
  const share = member.weight > 0 && percentText(member.share);
  const place = `${plural(member.size, "byte")} at ${member.offset}`;
  const box = html(
    "div",
    {
      class: heat > 0.75 ? "hot" : member.weight > 0 && "warm",
      title: `${member.field}: ${place}${share ? `, ${share}` : ""}`,
      style: { gridColumn: `${from + 1} / ${to + 1}` },
    },
    html("span", {}, member.field),
    html("small", {}, member.offset >= start && share)
  );

  box.style.setProperty("--heat", heat);
  return box;
}

function layoutFigure(layout) {
  const { size, line_size: lineSize, members } = layout;
  const peak = Math.max(...members.map(({ weight }) => weight));
  const count = Math.ceil(size / lineSize);
  const drawn = linesToDraw(layout);
  const lineOf = (line, i) => {
    const start = line * lineSize;
    const inLine = ({ offset, size: length }) =>
      length > 0 && offset < start + lineSize && offset + length > start;
    const skipped = (drawn[i + 1] ?? count) - line - 1;
    const boxes = members.filter(inLine).map((member) => memberBox(layout, member, start, peak));

    return [
      html("small", {}, countText(start)),
      html("div", { class: "cache-line" }, boxes),
      skipped > 0 && html("small", { class: "skipped" }, plural(skipped, "more line")),
    ];
  };
  const facts = `${plural(size, "byte")} in ${plural(count, "cache line")}`;

  return html(
    "figure",
    { class: "type-layout", "aria-label": layout.type },
    html("h3", {}, `${layout.type}: ${facts}, with ${percentText(layout.share)}`),
    html("div", { class: "cache-lines" }, drawn.map(lineOf))
  );
}

export function typeLayouts(report, name, variant) {
  const { layouts } = readBlock(variant.block);

  return [
    viewTable(report, name, variant),
    layouts.map(layoutFigure),
    layouts.length > 0 && note("The lines are those of an object that starts on one."),
  ];
}
