// SPDX-License-Identifier: BSD-2-Clause
// Back returns to the link that led into the flame graph. The browser would return to a distance
// from the top, which is another place once the graph has changed its height.

const departures = new Map();

// `go` shows the link's target.
export function followLink(link, go) {
  const departure = performance.timeOrigin + departures.size;
  const { top } = link.getBoundingClientRect();

  departures.set(departure, { link, top, section: link.closest("section") });
  history.scrollRestoration = "manual";
  history.replaceState({ departure }, "");
  history.pushState(null, "", "#flame-graph");
  history.scrollRestoration = "auto";
  go();
}

export function returnToLink({ state }) {
  const { link, top, section: part } = departures.get(state?.departure) ?? {};

  if (link?.isConnected) {
    scrollBy(0, link.getBoundingClientRect().top - top);
    link.focus({ preventScroll: true });
  } else {
    part?.scrollIntoView();
  }
  // From here on the reader may scroll away, and the browser knows best where to.
  requestAnimationFrame(() => {
    history.replaceState(null, "");
    history.scrollRestoration = "auto";
  });
}
