// SPDX-License-Identifier: BSD-2-Clause
// The page's calls, in flat arrays. A parent comes before its children, and 0 is the root.
import { printable } from "./dom.js";

export const ROOT = 0;

export class CallTree {
  constructor(block) {
    const rows = block.rows.length ? block.rows : [[ROOT, 0, 0]];

    this.size = rows.length;
    this.names = block.names.map(printable);
    this.parent = new Uint32Array(rows.map((row) => row[0]));
    this.nameIndex = new Uint32Array(rows.map((row) => row[1]));
    this.kernel = new Uint8Array(rows.map((row) => row[2]));
    this.linkChildren();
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

  name(call) {
    return call === ROOT ? "all" : this.names[this.nameIndex[call]];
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

  // Which calls have a name that passes `test`, and which of those have no such caller.
  search(test) {
    const passes = this.names.map(test);
    const found = new Uint8Array(this.size);
    const within = new Uint8Array(this.size);
    const outermost = [];

    for (let call = 1; call < this.size; call++) {
      found[call] = passes[this.nameIndex[call]];
      within[call] = found[call] || within[this.parent[call]];
      if (found[call] && !within[this.parent[call]]) outermost.push(call);
    }
    return { found, outermost };
  }
}
