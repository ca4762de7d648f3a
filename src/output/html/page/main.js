// SPDX-License-Identifier: BSD-2-Clause
// The build joins all modules into one script and drops the imports, so each import takes one
// line, top-level names differ between modules, and only this one runs anything as it loads.
import { showDiff } from "./diff_page.js";
import { readBlock } from "./dom.js";
import { showParts } from "./parts_page.js";
import { showReport } from "./report_page.js";

const PAGE_KINDS = { report: showReport, diff: showDiff, parts: showParts };
const thisPage = readBlock("page");

PAGE_KINDS[thisPage.kind](thisPage);
