// How old a run is, by the page's own clock, so that an open page or an old export tells the truth.

import { h } from "../shared/dom.js";
import { dayName, duration, utcTime } from "../shared/format.js";

export function freshness(run) {
  if (Date.now() > Date.parse(run.staleAt)) return "stale";
  return Date.now() > Date.parse(run.delayedAt) ? "late" : "current";
}

export const age = (run) => `${duration(Date.now() - Date.parse(run.referenceTime))} old`;

export function runName({ referenceTime }) {
  const day = dayName(referenceTime.slice(0, 10), { day: "numeric", month: "short" });
  return `${day} ${utcTime(referenceTime)}\u00a0UTC`;
}

export function runChip(run) {
  const state = freshness(run);
  const tone = { current: "", late: "tone-warn", stale: "tone-bad" }[state];
  const words = [run.label, age(run), state !== "current" && state].filter(Boolean).join(" · ");
  return h("span", { class: `chip ${tone}`, title: `Run of ${runName(run)}` }, words);
}
