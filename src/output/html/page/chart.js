// SPDX-License-Identifier: BSD-2-Clause
// The frame of a chart in SVG: a rising axis with its grid, and marks along the bottom.
import { fill, html, onWidthChange, svg } from "./dom.js";

const MARGIN = { top: 10, right: 14, bottom: 24 };

// 1, 2 or 5 times a power of ten, so that about `count` steps reach `span`.
export function roundStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * [1, 2, 5, 10].find((factor) => factor * power * count >= span * 0.999);
}

// A chart as wide as the page is drawn for each width, since scaling would shrink its text.
export function fullWidth(draw) {
  const element = html("div", {}, draw(innerWidth));

  onWidthChange(element, (width) => requestAnimationFrame(() => fill(element, draw(width))));
  return element;
}

// The axis spans at least `base` to `peak`. x() takes a share of the width, and y() a value.
export function chartFrame({ width, height, left = 52, base = 0, peak, label, format }) {
  const step = roundStep(peak - base || 1, 4);
  const lowest = Math.floor(base / step);
  const steps = Math.ceil((peak || 1) / step) - lowest;
  const floor = height - MARGIN.bottom;
  const x = (share) => left + share * (width - left - MARGIN.right);
  const y = (value) => floor - ((value / step - lowest) * (floor - MARGIN.top)) / steps;
  const viewBox = `0 0 ${width} ${height}`;
  const element = svg("svg", { viewBox, role: "img", "aria-label": label });
  const mark = (share, text, anchor = "middle") =>
    element.append(svg("text", { x: x(share), y: height - 6, "text-anchor": anchor }, text));

  for (let i = lowest; i <= lowest + steps; i++) {
    const at = y(i * step);
    element.append(
      svg("line", { class: "grid", x1: x(0), x2: x(1), y1: at, y2: at }),
      svg("text", { x: x(0) - 6, y: at + 4, "text-anchor": "end" }, format(i * step))
    );
  }
  // A bar from `low` to `high`, between two shares of the width.
  const bar = ([from, to], [low, high], attributes, tooltip) => {
    const gap = x(to) - x(from) > 4 ? 1 : 0;
    const box = { x: x(from), width: x(to) - x(from) - gap, y: y(high), height: y(low) - y(high) };
    element.append(svg("rect", { ...box, ...attributes }, svg("title", {}, tooltip)));
  };
  return { element, x, y, mark, bar };
}
