// SPDX-License-Identifier: BSD-2-Clause
// What every page has around its sections.
import { returnToLink } from "./back.js";
import { fill, html, note, onWidthChange } from "./dom.js";
import { cutMiddle, sentence } from "./format.js";

const LINK_LENGTH = 36;
const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

export function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  document.dispatchEvent(new Event("themechange"));
}

export function section(id, title, ...children) {
  return html("section", { id, "aria-label": title }, html("h2", {}, title), children);
}

// Each figure has a `label`, a `value`, a `detail` and perhaps a `tone`.
export function tiles(figures) {
  const tile = ({ label, value, detail, tone }) =>
    html(
      "div",
      { class: "tile" },
      html("span", { title: label }, label),
      html("strong", { class: tone }, value),
      html("small", {}, detail)
    );
  return html("div", { class: "tiles" }, figures.map(tile));
}

// A browser would end a line after the dashes of an option.
function withWholeOptions(text) {
  const partOf = (part, i) => (i % 2 ? html("span", { class: "option" }, part) : part);
  return text.split(/((?<!\S)--?[a-z][a-z-]{0,24})/i).map(partOf);
}

export function callouts(kind, messages) {
  const items = messages.map(({ message, next }) =>
    html(
      "li",
      {},
      withWholeOptions(sentence(message)),
      next && html("small", {}, "Next: ", withWholeOptions(next))
    )
  );
  return items.length > 0 && html("ul", { class: `callouts ${kind}` }, items);
}

// What a view says beyond the warnings that stand at the top of the page. One without rows says why
// even so, and leaves out only the recording's own warnings.
export function notesOf(view, { page, summary }) {
  const said = new Set((view.rows.length ? summary : page).warnings.map(({ message }) => message));
  const fresh = view.warnings.filter(({ message }) => !said.has(message));
  return fresh.map(({ message }) => note("Note: ", withWholeOptions(sentence(message))));
}

// Its links wrap, so the style is told how much of the window it covers.
function navigation(sections, theme) {
  const link = ({ id, ariaLabel }) =>
    html("a", { href: `#${id}`, title: ariaLabel }, cutMiddle(ariaLabel, LINK_LENGTH));
  const links = html("div", {}, sections.map(link));
  const bar = html("nav", {}, html("b", {}, "cacheblame"), links, theme);
  const sayHeight = () =>
    document.documentElement.style.setProperty("--nav-height", `${bar.offsetHeight}px`);

  onWidthChange(bar, () => requestAnimationFrame(sayHeight));
  return bar;
}

// `sections` are made by section(); `top` stands above them.
export function showPage({ title, subtitle, version, top, sections }) {
  const theme = html("button", { id: "theme", onclick: () => setTheme(!isDark()) });

  addEventListener("popstate", returnToLink);
  document.addEventListener("themechange", () => fill(theme, isDark() ? "Light" : "Dark"));
  PREFERS_DARK.addEventListener("change", () => setTheme(PREFERS_DARK.matches));
  setTheme(PREFERS_DARK.matches);
  fill(document.querySelector("title"), `cacheblame: ${title}`);
  document.body.append(
    navigation(sections, theme),
    html(
      "main",
      {},
      html("header", {}, html("h1", {}, title), html("p", {}, subtitle)),
      top,
      sections
    ),
    html("footer", {}, `Written by cacheblame ${version}`)
  );
}
