// SPDX-License-Identifier: BSD-2-Clause
// How a profile was measured, from the envelope of its JSON.
import { html } from "./dom.js";
import { countText, percentText, plural, timeText } from "./format.js";

const LOSS_MEANINGS = {
  tasks: "slices and exits in the overflow row",
  samples: "samples in the overflow row",
  waits: "waits in the overflow row",
  stacks: "stacks cut down to their leaf",
  terms: "samples of reload, blame and pressure without room",
  switches: "switches that the kernel did not report",
};

export function isSimulated({ events }) {
  return events.some(({ source }) => source === "simulated");
}

export function recordingTitle({ recording }) {
  if (recording.profiles > 1) return `${recording.profiles} profiles, merged`;
  return recording.target ?? "A recording";
}

export function recordingFacts({ recording, wall_ns: wall, duration_ns: duration, events }) {
  return [
    recording.host !== "(none)" && recording.host,
    recording.range?.text ??
      (wall > 0 && `${new Date(wall / 1e6).toISOString().slice(0, 16).replace("T", " ")} UTC`),
    timeText(duration),
    isSimulated({ events }) && "simulated events",
    recording.filtered && "filtered",
  ]
    .filter(Boolean)
    .join(" · ");
}

function completenessText(stacks, endings) {
  // Nearly all is not all.
  const share = (count) =>
    percentText(count < stacks.samples ? Math.min(count / stacks.samples, 0.999) : 1);
  const cut = Object.entries(endings).filter(([end]) => stacks.ends[end]);
  const parts = cut.map(([end, reason]) => `${share(stacks.ends[end])}: ${reason}`);
  return [`${share(stacks.ends.complete)} complete`, ...parts].join("; ");
}

function lossText(lost) {
  const losses = Object.entries(lost).filter(([, count]) => count);
  const parts = losses.map(([kind, count]) => `${countText(count)} ${LOSS_MEANINGS[kind] ?? kind}`);
  return parts.length ? `${parts.join("; ")}. The totals still include them` : "none";
}

// The time in BPF is estimated from timing some of it, so 0 means that none was timed.
function costText({ counting_ns: counting, sampling_ns: sampling, loader_ns: loader, assumed }) {
  const parts = [
    counting && `~${timeText(counting)} counting`,
    sampling && `~${timeText(sampling)} sampling`,
    loader && `${timeText(loader)} in its process`,
    assumed && "partly assumed",
  ];
  return parts.filter(Boolean).join(", ");
}

// `endings` gives the reasons for which stacks end early, where the view has `stacks`.
export function methodFacts(view, endings) {
  const { recording, cost, stacks } = view;
  const walked = recording.unwind !== "none";
  const facts = {
    Target: recording.target,
    Recorded: recordingFacts(view),
    Machine: [recording.cpu_model, plural(view.cpus, "CPU")].filter(Boolean).join(", "),
    Kernel: recording.kernel,
    Mode: recording.mode + (recording.frequency ? `, at ${recording.frequency} Hz` : ""),
    Unwinder: !isSimulated(view) && (recording.unwind === "auto" ? "several" : recording.unwind),
    "Stacks of samples": walked && stacks?.on_cpu && completenessText(stacks.on_cpu, endings),
    "Stacks of waits": walked && stacks?.off_cpu && completenessText(stacks.off_cpu, endings),
    "Lost detail": lossText(view.lost),
    "The tool's CPU time": costText(cost),
  };
  const entries = Object.entries(facts).filter(([, value]) => value);
  const pairOf = ([term, value]) => [html("dt", {}, term), html("dd", {}, value)];

  return html("dl", {}, entries.map(pairOf));
}
