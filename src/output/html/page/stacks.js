// SPDX-License-Identifier: BSD-2-Clause
// The blocks "samples" and "waits". A row is its leaf, its owner, two flags of a wait, and then
// the weight and the samples of each series.
import { readBlock } from "./dom.js";
import { countText, reloadText, timeText } from "./format.js";

export const [LEAF, OWNER, PREEMPTED, MIGRATED, FIRST_SERIES] = [0, 1, 2, 3, 4];

export function readStacks(id) {
  const stacks = readBlock(id);

  stacks.series.forEach((series, index) => {
    const format = series.is_time ? timeText : countText;

    Object.assign(series, {
      stacks,
      label: series.name,
      weight: (row) => row[FIRST_SERIES + 2 * index],
      samples: (row) => row[FIRST_SERIES + 2 * index + 1],
      state: (row) => stacks.owners[row[OWNER]].states[index],
      text: (value, state) => (series.is_reload ? reloadText(value, state, format) : format(value)),
    });
  });
  return stacks;
}
