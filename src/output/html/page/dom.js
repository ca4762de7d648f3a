// SPDX-License-Identifier: BSD-2-Clause
// Elements are built from nodes and text, never from markup, so that a name stays a name.

const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

// Control, bidi and invisible characters as \xNN, as in the text views.
export function printable(text) {
  const spell = (byte) => `\\x${byte.toString(16).padStart(2, "0")}`;
  return text.replace(UNSEEN, (char) => Array.from(new TextEncoder().encode(char), spell).join(""));
}

function isShown(value) {
  return value != null && value !== false;
}

// Replaces the children of `element`. Arrays are flattened; null and false are left out.
export function fill(element, ...children) {
  const asNode = (child) => (child instanceof Node ? child : printable(String(child)));
  element.replaceChildren(...children.flat(Infinity).filter(isShown).map(asNode));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isShown(value)) element.setAttribute(name, printable(String(value)));
  }
  return fill(element, children);
}

export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// One of the blocks of JSON that the page was written with.
export function readBlock(id) {
  return JSON.parse(document.getElementById(`data-${id}`).textContent);
}

export function note(...text) {
  return html("p", { class: "note" }, text);
}

export function toolbar(...controls) {
  return html("div", { class: "toolbar" }, controls);
}

// Runs once `element` is on the page, and whenever its width changes. `run` must not resize it.
export function onWidthChange(element, run) {
  let width = 0;

  new ResizeObserver(() => {
    if (element.clientWidth && element.clientWidth !== width) run((width = element.clientWidth));
  }).observe(element);
}

// A button that is `disabled` or hidden would lose the focus, and the reader their place.
export function setEnabled(button, enabled) {
  button.setAttribute("aria-disabled", !enabled);
}

export function offerMore(button, hasMore) {
  setEnabled(button, hasMore);
  button.hidden = !hasMore && button !== document.activeElement;
  fill(button, hasMore ? "Show more" : "All are shown");
}

// A row of buttons, of which one is pressed. Each option has a `label`, and may have a `title`.
export function chooser(label, options, onChoose, first = options[0]) {
  const press = (chosen) =>
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", options[i] === chosen));
  const buttons = options.map((option) => {
    const onclick = () => {
      press(option);
      onChoose(option);
    };
    return html("button", { type: "button", title: option.title, onclick }, option.label);
  });

  press(first);
  return html("div", { class: "chooser", role: "group", "aria-label": label }, buttons);
}

// A chooser above what `render` makes of the chosen option.
export function switcher(label, options, render, first = options[0]) {
  const body = html("div", {}, render(first));
  const bar = chooser(label, options, (option) => fill(body, render(option)), first);
  return html("div", { class: "switcher" }, options.length > 1 && bar, body);
}

// `entries` are pairs of a colour and its meaning.
export function legend(entries) {
  const entry = ([background, text]) =>
    html("li", {}, html("i", { style: { background } }), html("span", { title: text }, text));
  return html("ul", { class: "legend" }, entries.map(entry));
}
