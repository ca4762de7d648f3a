// SPDX-License-Identifier: BSD-2-Clause
// The page's calls, in flat arrays. A parent comes before its children, and 0 is the root.
import { printable } from "./dom.js";

export const ROOT = 0;

export class CallTree {
  constructor(block) {
    const rows = block.rows.length ? block.rows : [[ROOT, 0, 0, 0]];

    this.size = rows.length;
    this.names = block.names.map(printable);
    this.parent = new Uint32Array(rows.map((row) => row[0]));
    this.nameIndex = new Uint32Array(rows.map((row) => row[1]));
    this.kernel = new Uint8Array(rows.map((row) => row[2]));
    this.fileIndex = new Uint32Array(rows.map((row) => row[3]));
    this.linkChildren();
    this.findNamesakes();
  }

  // Siblings go by name, so that they keep their order whatever weighs them. 0 ends a list.
  linkChildren() {
    const byName = this.names.map(() => []);
    const falling = (a, b) => (this.names[a] < this.names[b] ? 1 : -1);

    this.firstChild = new Uint32Array(this.size);
    this.nextSibling = new Uint32Array(this.size);
    for (let call = 1; call < this.size; call++) byName[this.nameIndex[call]].push(call);
    for (const name of [...this.names.keys()].sort(falling)) {
      for (const call of byName[name]) {
        this.nextSibling[call] = this.firstChild[this.parent[call]];
        this.firstChild[this.parent[call]] = call;
      }
    }
  }

  // The names that functions have in several files.
  findNamesakes() {
    const firstFile = new Uint32Array(this.names.length);

    this.namesakes = new Set();
    this.fileIndex.forEach((file, call) => {
      const name = this.nameIndex[call];

      if (!file || this.kernel[call]) return;
      if (!firstFile[name]) firstFile[name] = file;
      if (firstFile[name] !== file) this.namesakes.add(name);
    });
  }

  name(call) {
    return call === ROOT ? "all" : this.names[this.nameIndex[call]];
  }

  // undefined for a command and a marker, and in a diff, which goes by names alone.
  file(call) {
    return this.names[this.fileIndex[call] - 1];
  }

  label(call) {
    const isShared = this.namesakes.has(this.nameIndex[call]) && !this.kernel[call];
    const file = isShared && this.file(call);
    return file ? `${this.name(call)} [${file.split("/").pop()}]` : this.name(call);
  }

  isCommand(call) {
    return call !== ROOT && this.parent[call] === ROOT;
  }

  // From the root down to `call`.
  path(call) {
    const path = [call];
    while (call !== ROOT) path.push((call = this.parent[call]));
    return path.reverse();
  }

  // The sum of valueOf(row) at and below each call. A row's first element is its leaf.
  totals(rows, valueOf) {
    const totals = new Float64Array(this.size);
    for (const row of rows) totals[row[0]] += valueOf(row);
    for (let call = this.size - 1; call > ROOT; call--) totals[this.parent[call]] += totals[call];
    return totals;
  }

  // A test for search(), which asks `passes` about each name only once.
  nameTest(passes) {
    const passed = this.names.map(passes);
    return (call) => passed[this.nameIndex[call]];
  }

  // A test for the calls of the function that a table's row is `about`.
  functionTest(about) {
    const [name, file] = [about.function, about.file].map((text) => text && printable(text));
    return (call) =>
      this.name(call) === name &&
      this.file(call) === (file ?? undefined) &&
      Boolean(this.kernel[call]) === about.kernel &&
      !this.isCommand(call);
  }

  // Which calls pass `test`, and which of those have no such caller.
  search(test) {
    const found = new Uint8Array(this.size);
    const within = new Uint8Array(this.size);
    const outermost = [];

    for (let call = 1; call < this.size; call++) {
      found[call] = test(call);
      within[call] = found[call] || within[this.parent[call]];
      if (found[call] && !within[this.parent[call]]) outermost.push(call);
    }
    return { found, within, outermost };
  }

  // Whether `call` is `caller`, or below it.
  descends(call, caller) {
    while (call > caller) call = this.parent[call];
    return call === caller;
  }
}
