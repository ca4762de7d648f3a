// SPDX-License-Identifier: BSD-2-Clause
// The sharing view. Below each line stand its threads' accesses, and then the verdict.
import { html } from "./dom.js";
import { viewTable } from "./view_tables.js";

function usesAndVerdict({ detail }) {
  const lines = detail.trimEnd().split("\n");
  const isVerdict = (line) => /^ +(False sharing|True sharing|Unclear):/.test(line);
  const verdictAt = lines.findIndex(isVerdict);
  const uses = lines.slice(0, verdictAt).map((line) => line.replace(/^ {6}/, ""));

  return [
    html("div", { class: "uses" }, uses.map((line) => html("div", {}, line))),
    lines.slice(verdictAt).map((line) => html("p", {}, line.trim())),
  ];
}

export function sharedLines(report, name, variant) {
  return viewTable(report, name, variant, usesAndVerdict);
}
