// SPDX-License-Identifier: BSD-2-Clause
// The colours of frames. Tints are light enough for dark text in both themes.
import { isDark } from "./layout.js";

export const INK_ON_TINT = "#14171c";

// `depth` runs from 0, the palest, to 1.
export function tint(hue, saturation, depth) {
  if (isDark()) return `hsl(${hue}, ${0.8 * saturation}%, ${80 - 22 * depth}%)`;
  return `hsl(${hue}, ${saturation}%, ${92 - 28 * depth}%)`;
}

// This one takes the text colour of the page.
export function neutralColour() {
  return isDark() ? "#363c48" : "#dadde2";
}

export function matchColour() {
  return tint(290, 80, 0.7);
}

// From blue for hits alone, through yellow, to red for misses alone.
export function ratioColour(ratio) {
  const along = Math.sqrt(Math.min(ratio, 1));
  return along < 0.35 ? tint(205, 80, 0.9 - 2 * along) : tint(80 * (1 - along), 95, along);
}

// A name always has the same shade of its family's hue.
export function nameColour(name, hue) {
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 40); i++) hash = (hash * 31 + name.charCodeAt(i)) % 997;
  return tint(hue - 12 + (hash % 25), 85, 0.45 + (hash % 7) / 20);
}
