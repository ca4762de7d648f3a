// SPDX-License-Identifier: BSD-2-Clause
// Figures of charts, spelled as in the text views. null is absent, and never shows as 0.

export const ABSENT = "–";
export const RELOAD_MARKS =
  "~ is an estimate, ≥ and ≤ are bounds, and – is unknown or absent.";

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

// A figure as C spelled it for a terminal, with the signs that a page can afford.
export function typeset(text) {
  if (text === "-") return ABSENT;
  return text.replace(">=", "≥").replace("<=", "≤").replace(" us", " µs").replace(/^-/, "−");
}

export function countText(value) {
  return value == null ? ABSENT : GROUPED.format(value);
}

export function compactText(value) {
  return COMPACT.format(value);
}

export function timeText(ns) {
  if (ns == null) return ABSENT;
  if (ns < 1000) return ns ? `${Math.round(ns)} ns` : "0";
  const units = ["µs", "ms", "s"];
  let value = ns / 1000;
  for (; units.length > 1 && value >= 999.5; units.shift()) value /= 1000;
  return `${value.toFixed((value < 9.995) + (value < 99.95))} ${units[0]}`;
}

// Behind a sign or a mark, a small share `isMarked` and gets more decimals in place of "<".
export function percentText(share, isMarked = false) {
  const percent = 100 * share;

  if (!Number.isFinite(share)) return ABSENT;
  if (percent > 0 && percent < 0.05)
    return isMarked ? `${percent.toFixed(Math.ceil(-Math.log10(percent)))}%` : "<0.1%";
  // printf() rounds a tie to the even digit, and toFixed() rounds it up.
  return `${(percent % 1 === 0.25 ? percent - 0.05 : percent).toFixed(1)}%`;
}

export function signedText(value, format) {
  if (value == null) return ABSENT;
  return ["−", "", "+"][Math.sign(value) + 1] + format(Math.abs(value), true);
}

export function reloadText(value, state, format = countText) {
  if (value == null || state === "unknown" || (state === "lower-bound" && !value)) return ABSENT;
  return (state === "lower-bound" ? "≥" : "~") + format(value, true);
}

export function plural(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function sentence(text) {
  return /[.?]$/.test(text) ? text : `${text}.`;
}

// Command lines often differ only at their end.
export function cutMiddle(text, length) {
  const letters = [...text];
  const head = Math.floor(length / 3);

  if (letters.length > length) letters.splice(head, letters.length - length + 1, "…");
  return letters.join("");
}

export function commandName(owner) {
  return owner.kind === "task" ? owner.comm || "[unnamed]" : `[${owner.kind}]`;
}

export function processName(owner) {
  const ids = [owner.host, owner.pid].filter((id) => id != null);
  return ids.length ? `${commandName(owner)} (${ids.join(" ")})` : commandName(owner);
}

// A container's path is mostly ids, so it goes by its name, or else its short id.
export function cgroupName(owner) {
  const container = owner.container ?? owner.container_id?.slice(0, 12);
  if (owner.pod) return [owner.namespace, owner.pod, container].filter(Boolean).join("/");
  if (container) return `${owner.runtime ?? "container"} ${container}`;
  return owner.cgroup ?? (owner.kind === "task" ? ABSENT : `[${owner.kind}]`);
}

// Equal for the same owner, whichever view it came from.
export function ownerKey(owner) {
  const { kind, host, pid, start_ns: start, comm, cgroup } = owner;
  return JSON.stringify([kind, host, pid, start, comm, cgroup]);
}

export function sumOf(items, valueOf) {
  return items.reduce((sum, item) => sum + valueOf(item), 0);
}

// The groups of `rows`, heaviest first. Each has its `key`, its `rows` and their `weight`.
export function groupsOf(rows, keyOf, weightOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, { key, rows: [], weight: 0 });
    groups.get(key).rows.push(row);
    groups.get(key).weight += weightOf(row);
  }
  return [...groups.values()].sort((a, b) => b.weight - a.weight);
}
