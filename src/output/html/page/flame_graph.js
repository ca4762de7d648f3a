// SPDX-License-Identifier: BSD-2-Clause
// A flame graph on a canvas, root at the top. Only frames wide enough to see are laid out.
import { ROOT } from "./call_tree.js";
import { fill, html, legend, printable, setEnabled } from "./dom.js";
import { INK_ON_TINT, matchColour, neutralColour } from "./flame_colours.js";
import { percentText, sumOf } from "./format.js";

const ROW_HEIGHT = 21;
const NARROWEST = 0.5;
// A link zooms in until its frame is this wide.
const LEGIBLE = 120;
// Faint enough to take the text colour of the page.
const CALLER_OPACITY = 0.3;
const TEXT_MARGIN = 5;
const KEYS =
  "Click to zoom. Arrows move, Enter zooms, Backspace zooms out, Esc resets, / searches.";

// Names such as operator[] are found as they stand; any other text is also a regular expression.
function matcherOf(text) {
  const holds = (name) => name.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = new RegExp(text, "i");
    return (name) => holds(name) || pattern.test(name);
  } catch {
    return holds;
  }
}

export class FlameGraph {
  constructor(tree) {
    this.tree = tree;
    this.zoomed = ROOT;
    this.cursor = ROOT;
    this.matches = null;
    this.levels = [];
    this.buildElements();
    new ResizeObserver(() => requestAnimationFrame(() => this.layOut())).observe(this.element);
    document.addEventListener("themechange", () => this.layOut());
    document.addEventListener("keydown", (event) => this.onPageKey(event));
  }

  buildElements() {
    this.canvas = html("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": `Flame graph. ${KEYS}`,
      onmousemove: (event) => this.point(this.callAt(event)),
      onclick: (event) => this.zoom(this.callAt(event) ?? this.zoomed),
      onkeydown: (event) => this.onKey(event),
    });
    this.outline = html("div", { class: "outline" });
    this.sheet = html("div", {}, this.canvas, this.outline);
    this.scroller = html("div", { class: "flame", onscroll: () => this.draw() }, this.sheet);
    this.details = html("p", { class: "details", "aria-live": "polite" });
    this.key = html("div", { class: "key" });
    this.element = html("div", {}, this.details, this.scroller, this.key);

    this.field = html("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the flame graph",
      oninput: () => this.searchText(this.field.value.trim()),
      onkeydown: (event) => event.key === "Enter" && this.zoomToNextMatch(),
    });
    this.found = html("span", { class: "found", role: "status" });
    this.reset = html("button", { onclick: () => this.zoom(ROOT) }, "Reset zoom");
    this.controls = html("div", { class: "end" }, this.found, this.field, this.reset);
  }

  /*
   * A view has `weights` for each call, the `whole` that matches are a share of and its
   * `wholeName`, colour(call), describe(call), legend(), and the text to show when it is `empty`.
   */
  show(view) {
    this.view = view;
    while (this.zoomed !== ROOT && !view.weights[this.zoomed])
      this.zoomed = this.tree.parent[this.zoomed];
    this.zoom(this.zoomed);
  }

  zoom(call) {
    this.zoomed = call;
    setEnabled(this.reset, call !== ROOT);
    this.sayFound();
    this.layOut();
    this.moveTo(call);
  }

  search(test) {
    this.matches = test && this.tree.search(test);
    this.sayFound();
    this.draw();
  }

  searchText(text) {
    this.search(text ? this.tree.nameTest(matcherOf(text)) : null);
  }

  // For a link from elsewhere on the page: selects `call`, and drops any search.
  reveal(call = ROOT) {
    this.field.value = "";
    this.search(null);
    this.bringUp(call);
  }

  // Likewise: marks each frame of the function that a row is `about`, and selects the heaviest.
  revealFunction(about) {
    this.field.value = printable(about.function);
    this.search(this.tree.functionTest(about));
    this.bringUp(this.heaviestMatches()[0] ?? ROOT);
  }

  bringUp(call) {
    const { weights } = this.view;
    const isLegible = (top) => weights[call] * this.sheet.clientWidth >= weights[top] * LEGIBLE;

    this.zoom(this.tree.path(call).find(isLegible) ?? call);
    this.moveTo(call);
    this.element.closest("section").scrollIntoView();
    this.scrollToCursor();
    this.canvas.focus({ preventScroll: true });
  }

  heaviestMatches() {
    const { weights } = this.view;
    const calls = (this.matches?.outermost ?? []).filter((call) => weights[call] > 0);
    return calls.sort((a, b) => weights[b] - weights[a]);
  }

  // The share of the zoomed frame that matches.
  zoomedShare() {
    const { weights } = this.view;
    const calls = this.matches.outermost.filter((call) => this.tree.descends(call, this.zoomed));

    if (this.matches.within[this.zoomed]) return 1;
    return sumOf(calls, (call) => weights[call]) / weights[this.zoomed];
  }

  sayFound() {
    const { weights, whole, wholeName } = this.view;
    const weight = sumOf(this.matches?.outermost ?? [], (call) => weights[call]);

    if (!weight) {
      fill(this.found, this.matches && `no match in ${wholeName}`);
      return;
    }
    const ofZoom = this.zoomed !== ROOT && `, and ${percentText(this.zoomedShare())} of this zoom`;
    fill(this.found, `${percentText(weight / whole)} of ${wholeName} match`, ofZoom);
  }

  zoomToNextMatch() {
    const calls = this.heaviestMatches();

    if (!calls.length) return;
    this.zoom(calls[(calls.indexOf(this.zoomed) + 1) % calls.length]);
    this.scrollToCursor();
  }

  childFrames(frames, scale) {
    const children = [];
    for (let { call, x } of frames) {
      for (call = this.tree.firstChild[call]; call; call = this.tree.nextSibling[call]) {
        const width = this.view.weights[call] * scale;
        if (width >= NARROWEST) children.push({ call, x, width });
        x += width;
      }
    }
    return children;
  }

  layOut() {
    const width = this.sheet.clientWidth;
    const weight = this.view.weights[this.zoomed];

    this.levels = weight ? this.tree.path(this.zoomed).map((call) => [{ call, x: 0, width }]) : [];
    for (let last = this.levels[this.levels.length - 1]; last?.length; ) {
      last = this.childFrames(last, width / weight);
      if (last.length) this.levels.push(last);
    }
    this.sheet.style.height = `${this.levels.length * ROW_HEIGHT}px`;
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
    fill(this.key, weight > 0 && [legend(this.view.legend()), html("span", {}, KEYS)]);
    this.placeOutline();
    this.draw();
  }

  colourOf(call) {
    if (this.matches?.found[call]) return matchColour();
    return call === ROOT ? neutralColour() : this.view.colour(call);
  }

  // Paints once, however often one event asks for it.
  draw() {
    this.painting =
      this.painting ??
      Promise.resolve().then(() => {
        this.painting = null;
        this.paint();
      });
  }

  paint() {
    const context = this.canvas.getContext("2d");
    const style = getComputedStyle(this.canvas);
    const top = this.scroller.scrollTop;
    const first = Math.floor(top / ROW_HEIGHT);
    const zoomedLevel = this.tree.path(this.zoomed).length - 1;

    this.canvas.width = Math.round(this.canvas.clientWidth * devicePixelRatio);
    this.canvas.height = Math.round(this.canvas.clientHeight * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `${style.fontSize} ${style.fontFamily}`;
    context.textBaseline = "middle";
    const pen = { context, ink: style.color, letter: context.measureText("m").width };
    const end = Math.ceil((top + this.canvas.clientHeight) / ROW_HEIGHT);
    this.levels.slice(first, end).forEach((frames, i) => {
      pen.faint = first + i < zoomedLevel;
      for (const frame of frames) this.drawFrame(pen, frame, (first + i) * ROW_HEIGHT - top);
    });
  }

  drawFrame({ context, ink, letter, faint }, { call, x, width }, y) {
    const name = this.tree.label(call);
    const room = Math.floor((width - 2 * TEXT_MARGIN) / letter);
    const colour = this.colourOf(call);

    context.fillStyle = colour;
    context.globalAlpha = faint ? CALLER_OPACITY : 1;
    context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    context.globalAlpha = 1;
    if (room < Math.min(name.length, 3)) return;
    context.fillStyle = faint || colour === neutralColour() ? ink : INK_ON_TINT;
    const text = name.length <= room ? name : `${name.slice(0, room - 1)}…`;
    context.fillText(text, x + TEXT_MARGIN, y + ROW_HEIGHT / 2, width - TEXT_MARGIN);
  }

  callAt({ offsetX, offsetY }) {
    const frames = this.levels[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return frames?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.call;
  }

  point(call) {
    if (call != null && call !== this.cursor) this.select(call);
  }

  select(call) {
    const name = this.tree.label(call) + (this.tree.kernel[call] ? " [kernel]" : "");
    const figures = () => [html("b", { title: name }, name), this.view.describe(call)];

    this.cursor = call;
    fill(this.details, this.view.weights[ROOT] ? figures() : html("span", {}, this.view.empty));
    this.placeOutline();
  }

  // An element of its own, so that moving the mouse paints nothing.
  placeOutline() {
    const level = this.tree.path(this.cursor).length - 1;
    const frame = level > 0 && this.levels[level]?.find(({ call }) => call === this.cursor);

    this.outline.hidden = !frame;
    if (!frame) return;
    Object.assign(this.outline.style, {
      left: `${frame.x}px`,
      top: `${level * ROW_HEIGHT}px`,
      width: `${Math.max(frame.width - 1, 1)}px`,
      height: `${ROW_HEIGHT - 1}px`,
    });
  }

  moveTo(call) {
    const y = (this.tree.path(call).length - 1) * ROW_HEIGHT;
    const top = this.scroller.scrollTop;
    const height = this.scroller.clientHeight;

    if (y < top || y + ROW_HEIGHT > top + height) this.scroller.scrollTop = y - height / 2;
    this.select(call);
  }

  // After a key or a link: the window shows the graph with its figures, or at least the frame.
  scrollToCursor() {
    this.element.scrollIntoView({ block: "nearest" });
    this.outline.scrollIntoView({ block: "nearest" });
  }

  // The frame that an arrow leads to: the caller, the widest callee, or a neighbour in the row.
  neighbour(key) {
    const level = this.tree.path(this.cursor).length - 1;
    const row = this.levels[level] ?? [];
    const at = row.findIndex(({ call }) => call === this.cursor);
    const isChild = ({ call }) => this.tree.parent[call] === this.cursor;

    if (key === "ArrowUp") return this.tree.parent[this.cursor];
    if (key === "ArrowDown")
      return this.levels[level + 1]?.filter(isChild).sort((a, b) => b.width - a.width)[0]?.call;
    return row[at + (key === "ArrowLeft" ? -1 : 1)]?.call;
  }

  onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key.startsWith("Arrow")) this.moveTo(this.neighbour(event.key) ?? this.cursor);
    else if (event.key === "Enter") this.zoom(this.cursor);
    else if (event.key === "Backspace") this.zoom(this.tree.parent[this.zoomed]);
    else return;
    this.scrollToCursor();
    event.preventDefault();
  }

  onPageKey(event) {
    if (event.key === "Escape" && event.target.closest("#flame-graph")) {
      this.field.value = "";
      this.search(null);
      this.zoom(ROOT);
    } else if (event.key === "/" && !event.target.matches("input, select")) {
      event.preventDefault();
      this.field.focus();
      this.field.select();
    }
  }
}

// The figures of one frame, for describe().
export function frameFigures(...texts) {
  return texts.filter(Boolean).map((text) => html("span", {}, text));
}
