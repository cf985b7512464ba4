// A day's outline in words and figures, the same on every page.

import { h } from "../shared/dom.js";
import { ABSENT, HOUR_MS, compass, siteTime, units } from "../shared/format.js";

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** The clock's reading at an instant, with the same offset as `isoText`. */
export function timeLike(isoText, instantMs) {
  const offsetMs = Date.parse(`${isoText.slice(0, 19)}Z`) - Date.parse(isoText);
  const local = new Date(instantMs + offsetMs).toISOString().slice(0, 19);
  return siteTime(local + isoText.slice(19));
}

/** The instants of a span's whole hours. */
export function hoursOf({ start, end }) {
  const count = Math.round((Date.parse(end) - Date.parse(start)) / HOUR_MS) + 1;
  return Array.from({ length: count }, (_, hour) => Date.parse(start) + hour * HOUR_MS);
}

export function spanText({ start, end }, { short = false } = {}) {
  const times = [...new Set([start, end])].map(siteTime);
  return times.map((time) => (short ? time.replace(":00", "") : time)).join("–");
}

export function windowText(outline, options) {
  if (!outline.windows.length) return outline.hasThermals === null ? "Not known" : "None";
  const short = options?.short || outline.windows.length > 1;
  return outline.windows.map((span) => spanText(span, { short })).join(", ");
}

export function windowNote(outline) {
  if (!outline.windows.length) return null;
  const best = outline.best ? `best ${spanText(outline.best, { short: true })}` : "no good hours";
  const open = [outline.mayStartEarlier && "start earlier", outline.mayEndLater && "end later"];
  return open.some(Boolean) ? `${best}, may ${open.filter(Boolean).join(" and ")}` : best;
}

export function topNote({ topLimit }) {
  return { cloud: "at cloud base", sink: "below cloud", columnTop: "or more" }[topLimit];
}

export function windText(speedMps, fromDeg, { withUnit = true } = {}) {
  if (speedMps === null) return ABSENT;
  const speed = units().wind[withUnit ? "text" : "digits"](speedMps);
  return fromDeg === null ? speed : `${compass(fromDeg)}\u00a0${speed}`;
}

export function limitsText({ maxWindMps, maxGustMps, windSectors }) {
  const { wind } = units();
  const sectors = windSectors.map(([from, to]) =>
    to - from >= 360 ? "any direction" : `${compass(from)}–${compass(to)}`,
  );
  const limits = [
    ...sectors,
    maxWindMps && `to\u00a0${wind.text(maxWindMps)}`,
    maxGustMps && `gusts\u00a0${maxWindMps ? wind.digits(maxGustMps) : wind.text(maxGustMps)}`,
  ];
  return limits.filter(Boolean).join(", ");
}

export function launchFacts(launch) {
  const height = launch.heightM === null ? null : units().height.text(launch.heightM);
  return [height, limitsText(launch)].filter(Boolean).join(" · ");
}

function figure(title, value, unit, note, isOver = false) {
  const symbol = value !== ABSENT && unit && h("small", {}, `\u00a0${unit.symbol}`);
  return h(
    "div",
    { class: `figure${isOver ? " is-over" : ""}` },
    h("dt", {}, title),
    h("dd", { class: "figure-value" }, value, symbol),
    h("dd", { class: "figure-note" }, note),
  );
}

/** Thermal window, climb, top of lift and wind. */
export function figures(outline) {
  const { climb, altitude, wind } = units();
  const { windMps, gustMps } = outline;
  // A gust from far below that is weaker than the wind at launch would only reassure.
  const gust = gustMps !== null && gustMps >= windMps ? `gusts\u00a0${wind.digits(gustMps)}` : null;
  const place = outline.windIsAtLaunchHeight ? "at launch" : null;
  return h(
    "dl",
    { class: "figures" },
    figure("Thermals", windowText(outline), null, windowNote(outline)),
    figure(
      "Climb",
      climb.digits(outline.thermalMps),
      climb,
      outline.windows.length ? "before sink" : null,
    ),
    figure("Top of lift", altitude.digits(outline.topM), altitude, topNote(outline)),
    figure(
      "Wind",
      windText(windMps, outline.windFromDeg, { withUnit: false }),
      wind,
      [place, gust].filter(Boolean).join(", "),
      outline.limitsExceeded.length > 0,
    ),
  );
}

export const isWithinLimits = ({ limitsWithin, limitsExceeded, limitsUnchecked }) =>
  limitsWithin.length > 0 && !limitsExceeded.length && !limitsUnchecked.length;

export const chip = (tone, words) => h("li", { class: `chip tone-${tone}` }, capitalised(words));

// The terminal's "14-17" becomes "14:00–17:00".
const withMinutes = (words) =>
  words
    .replace(/\d\d(:\d\d)?/g, (time) => time.padEnd(5, ":00"))
    .replace(/-(?=\d)/g, "–")
    .replace(/,(?=\d)/g, ", ");

export function noteChips(outline, secondOpinions) {
  const overs = outline.limitsExceeded.length;
  const when = outline.steps.some((step) => step.outsideLimits) ? " during thermals" : "";
  return [
    outline.hazards.map((words, index) => chip(index < overs ? "bad" : "warn", withMinutes(words))),
    secondOpinions.map((words) => chip("warn", words)),
    isWithinLimits(outline) && chip("good", `wind within limits${when}`),
    outline.remarks.map((words) => chip("plain", withMinutes(words))),
  ];
}

export function problemList(problems) {
  if (!problems.length) return null;
  return h(
    "details",
    { class: "notice tone-warn problems" },
    h("summary", {}, "Some of the data could not be used"),
    h(
      "ul",
      {},
      problems.map((problem) => h("li", {}, problem)),
    ),
  );
}
