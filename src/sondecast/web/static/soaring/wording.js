// A day's outline in words, figures and arrows, the same on every page.

import { h, s } from "../shared/dom.js";
import { ABSENT, HOUR_MS, capitalised, compass, siteTime, units } from "../shared/format.js";
import { tr, trc } from "../shared/language.js";
import { distanceText } from "./days.js";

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

function spanText({ start, end }, { short = false } = {}) {
  const times = [...new Set([start, end])].map(siteTime);
  return times.map((time) => (short ? time.replace(":00", "") : time)).join("–");
}

export function windowText(outline, options) {
  if (!outline.windows.length) return outline.hasThermals === null ? tr("Not known") : trc("thermals", "None");
  const short = options?.short || outline.windows.length > 1;
  return outline.windows.map((span) => spanText(span, { short })).join(", ");
}

function windowNote(outline) {
  if (!outline.windows.length) return null;
  const { best, mayStartEarlier, mayEndLater } = outline;
  const hours = best ? tr("best {hours}", { hours: spanText(best, { short: true }) }) : tr("no good hours");
  if (mayStartEarlier && mayEndLater) return `${hours}, ${trc("thermals", "may start earlier and end later")}`;
  if (mayStartEarlier) return `${hours}, ${trc("thermals", "may start earlier")}`;
  return mayEndLater ? `${hours}, ${trc("thermals", "may end later")}` : hours;
}

function topNote({ topLimit, isBlue }) {
  if (isBlue) return trc("thermals without cumulus", "blue");
  return { cloud: tr("at cloud base"), sink: tr("below cloud"), columnTop: tr("or more") }[topLimit];
}

export function windText(speedMps, fromDeg, { withUnit = true } = {}) {
  if (speedMps === null) return ABSENT;
  const speed = units().wind[withUnit ? "text" : "digits"](speedMps);
  return fromDeg === null ? speed : `${compass(fromDeg)}\u00a0${speed}`;
}

function limitsText({ maxWindMps, maxGustMps, maxWindAloftMps, windSectors }) {
  const { wind } = units();
  const sectors = windSectors.map(([from, to]) =>
    to - from >= 360 ? tr("any direction") : `${compass(from)}–${compass(to)}`,
  );
  const limits = [
    ...sectors,
    maxWindMps && trc("wind limit", "to\u00a0{speed}", { speed: wind.text(maxWindMps) }),
    maxGustMps && tr("gusts\u00a0{speed}", { speed: maxWindMps ? wind.digits(maxGustMps) : wind.text(maxGustMps) }),
    maxWindAloftMps && trc("wind limit", "aloft\u00a0{speed}", { speed: wind.text(maxWindAloftMps) }),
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

/** Thermal window, climb, top of lift, wind and distance. */
export function figures(outline) {
  const { climb, altitude, wind, distance } = units();
  const { windMps, gustMps } = outline;
  const gust = gustMps === null ? null : tr("gusts\u00a0{speed}", { speed: wind.digits(gustMps) });
  return h(
    "dl",
    { class: "figures" },
    figure(tr("Thermals"), windowText(outline), null, windowNote(outline)),
    figure(
      trc("rate of climb", "Climb"),
      climb.digits(outline.thermalMps),
      climb,
      outline.windows.length ? tr("before sink") : null,
    ),
    figure(tr("Top of lift"), altitude.digits(outline.topM), altitude, topNote(outline)),
    figure(
      tr("Wind"),
      windText(windMps, outline.windFromDeg, { withUnit: false }),
      wind,
      gust,
      outline.limitsExceeded.some((kind) => kind !== "aloft"),
    ),
    figure(trc("cross-country distance, very short", "XC"), distanceText(outline.distanceKm, outline.wholeDay), distance, tr("estimate")),
  );
}

export const chip = (tone, words) => h("li", { class: `chip tone-${tone}` }, capitalised(words));

export const noteChips = ({ notes }) => notes.map(({ tone, text }) => chip(tone, text));

export const CALM_BELOW_MPS = 1;

/** Draws an arrow that flies with the wind, north up. A calm is a ring, an unknown wind nothing. */
export function windArrow(x, y, { windMps, windFromDeg: fromDeg }) {
  if (windMps === null) return null;
  if (windMps < CALM_BELOW_MPS) return s("circle", { class: "calm", cx: x, cy: y, r: 2.5 });
  if (fromDeg === null) return null;
  const transform = `translate(${x} ${y}) rotate(${fromDeg})`;
  return s("path", { class: "arrow", d: "M0 6-4-5 0-2.8 4-5z", transform });
}
