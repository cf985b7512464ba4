// The soaring map has one run of each model. This picks each day's, and lists its hours as any map does.

import { nearestHour, validMs } from "../map/hours.js";
import { HOUR_MS, localOffsetMinutes } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { chosenDay } from "../soaring/days.js";

const WHOLE_SHARE = 0.99;
const PEAK_HOUR = 14;
const LAST_SOARING_HOUR = 18;
// A new run of a coarse model says more than a fine model's run that is this much older.
const SUPERSEDED_MS = 24 * HOUR_MS;

const dayIn = (run, day) => run.days.find((each) => each.day === day);

/** The finest recent run that reaches the end of a day, else the one that has most of it. */
export function bestRun(runs, day) {
  const having = runs.filter((run) => dayIn(run, day));
  const newestMs = Math.max(...having.map((run) => Date.parse(run.referenceTime)));
  const recent = having.filter((run) => newestMs - Date.parse(run.referenceTime) < SUPERSEDED_MS);
  const share = (run) => dayIn(run, day).coveredShare;
  const reachesEnd = (run) => share(run) >= WHOLE_SHARE || run.days.at(-1).day > day;
  return recent.find(reachesEnd) ?? recent.reduce((best, run) => (share(run) > share(best) ? run : best));
}

function hoursOn(run, day) {
  const { model, referenceTime, cellKm, imageBounds } = run;
  const its = run.hours.filter((hour) => hour.day === day);
  const apart = (at) => (its[at] && its[at + 1] ? (validMs(its[at + 1]) - validMs(its[at])) / HOUR_MS : null);
  // A step lasts until the next, unless a night was skipped between them.
  const stepHours = (at) => Math.min(apart(at) ?? apart(at - 1) ?? 1, apart(at - 1) ?? Infinity);
  const common = { model, referenceTime, cellKm, imageBounds };
  return its.map((hour, at) => ({ ...hour, ...common, stepHours: stepHours(at), images: { ...hour.images, ...dayIn(run, day).images } }));
}

/** The manifest with `hours` and `days`: those of one model, or without one, of each day's best. */
export function withHours(manifest, model) {
  const chosen = manifest.runs.filter((run) => run.model === model);
  const runs = chosen.length ? chosen : manifest.runs;
  const names = [...new Set(runs.flatMap((run) => run.days.map(({ day }) => day)))].sort();
  const best = names.map((day) => [bestRun(runs, day), day]);
  return {
    ...manifest,
    runs: manifest.runs.map((run) => ({ ...run, label: tr(run.label) })),
    hours: best.flatMap(([run, day]) => hoursOn(run, day)),
    days: best.map(([run, day]) => ({ ...dayIn(run, day), model: run.model, imageBounds: run.imageBounds })),
  };
}

/** The days of some hours, as the day picker takes them. */
export const calendarOf = (hours) => ({
  days: [...new Set(hours.map(({ day }) => day))],
  utcOffsetMinutes: localOffsetMinutes(Date.now()),
});

/** Of one day's hours, the nearest to so many hours after local midnight. */
export function hourOfDay(hours, day, clockHour) {
  const its = hours.filter((hour) => hour.day === day);
  const midnightMs = its.length && Date.parse(day) - 60_000 * localOffsetMinutes(validMs(its[0]));
  return nearestHour(its, midnightMs + clockHour * HOUR_MS);
}

export const clockHourOf = (atMs) => ((atMs + 60_000 * localOffsetMinutes(atMs)) / HOUR_MS) % 24;

/** The early afternoon of the day that the board opens on, or the present once that has passed. */
export function openingHour(hours, nowMs) {
  const day = chosenDay(calendarOf(hours));
  const [peak, last] = [PEAK_HOUR, LAST_SOARING_HOUR].map((clockHour) => hourOfDay(hours, day, clockHour));
  const isUnderWay = peak && validMs(peak) < nowMs && nowMs < validMs(last) + HOUR_MS;
  return peak && !isUnderWay ? peak : nearestHour(hours, nowMs);
}
