// SPDX-License-Identifier: BSD-2-Clause
// The blocks "samples" and "waits". A row is its leaf, its owner, and then the weight and the
// samples of each sample type. That of a wait ends with its site.
import { readBlock } from "./dom.js";
import { countText, percentText, reloadText, timeText } from "./format.js";

export const OWNER = 1;
const FIRST_WEIGHT = 2;

// As the rows of the off-cpu view have it.
export function waitSite(row) {
  return row.at(-1);
}

export function readStacks(id) {
  const stacks = readBlock(id);

  stacks.types.forEach((type, index) => {
    const shareText = (value, isMarked) => percentText(value / type.whole, isMarked);
    const format = type.is_time ? timeText : type.is_share ? shareText : countText;

    Object.assign(type, {
      stacks,
      label: type.name,
      weight: (row) => row[FIRST_WEIGHT + 2 * index],
      samples: (row) => row[FIRST_WEIGHT + 2 * index + 1],
      // The weight, scaled to its process's count.
      counted: (row) => type.weight(row) * stacks.owners[row[OWNER]].scales[index],
      // Of a call's total, in one owner's stacks or in all.
      state: (call, owner) => (owner ? owner.states[index] : type.call_states[call]),
      text: (value, state) => (type.is_reload ? reloadText(value, state, format) : format(value)),
    });
  });
  return stacks;
}
