// How the manifest's hours stand to the clock, and their names. Times are milliseconds since 1970.

import { HOUR_MS, dayText, deviceTime } from "../shared/format.js";
import { language, tr, trc } from "../shared/language.js";
import { preference } from "../shared/preferences.js";

export const validMs = (hour) => Date.parse(hour.validAt);

/** Returns when a step ends. The manifest gives its length only where that is not one hour. */
export const endMs = (hour) => validMs(hour) + (hour.stepHours ?? 1) * HOUR_MS;

/** Returns the step that holds an instant, if one does. */
export const stepHolding = (steps, atMs) => steps.find((step) => validMs(step) <= atMs && atMs < endMs(step));

/** An hour's layers, one from each model, the finest first. */
export const layersOf = (hour) => (hour ? [hour, ...(hour.beneath ?? [])] : []);

/** Returns the latest hour that has begun, or null if that has ended. */
export function currentHour(hours, nowMs) {
  const latest = hours.findLast((hour) => validMs(hour) <= nowMs);
  return latest && nowMs < endMs(latest) ? latest : null;
}

/** Returns the hours from now: 0 for the current hour alone. An hour that has not begun is at least 1. */
export function hoursFromNow(hour, hours, nowMs) {
  if (hour === currentHour(hours, nowMs)) return 0;
  return Math.ceil((validMs(hour) - nowMs) / HOUR_MS) || (validMs(hour) > nowMs ? 1 : -1);
}

const span = (hours) => (hours < 100 ? `${hours}h` : trc("days, in the least room", "{days}d", { days: Math.floor(hours / 24) }));

export const timelineLabel = (offset) =>
  offset === 0 ? trc("timeline, six letters at most", "Now") : offset > 0 ? `+${offset}h` : `−${span(-offset)}`;

export const ageLabel = (offset) =>
  offset === 0 ? tr("now") : offset > 0 ? `+${offset}h` : tr("{duration} ago", { duration: span(-offset) });

export function nearestHour(hours, atMs) {
  const away = (hour) => Math.abs(validMs(hour) - atMs);
  return hours.reduce((best, hour) => (away(hour) < away(best) ? hour : best), hours[0]) ?? null;
}

/** Of one day's hours, the one that is nearest to the time of day of `atMs`. */
export function sameTimeAmong(hours, atMs) {
  const minutes = (instant) => deviceTime(instant).split(":").reduce((whole, part) => 60 * whole + +part, 0);
  return nearestHour(hours, validMs(hours[0]) + 60_000 * (minutes(atMs) - minutes(hours[0].validAt)));
}

export const openingHour = (hours, nowMs) => currentHour(hours, nowMs) ?? nearestHour(hours, nowMs);

/** How many whole hours are missing between two neighbours. */
export const missingBetween = (earlier, later) =>
  Math.max(0, Math.ceil((validMs(later) - endMs(earlier)) / HOUR_MS));

/** The current hour's radar layer, until it expires. One from the future shows a slow clock. */
export function freshRadar(hour, hours, nowMs) {
  const radars = hour === currentHour(hours, nowMs) ? layersOf(hour).map(({ radar }) => radar) : [];
  return radars.find((radar) => radar && nowMs < Date.parse(radar.expiresAt)) ?? null;
}

/** Splits a list wherever `keyOf` changes, into `[key, items]`. */
export function stretches(items, keyOf) {
  const found = [];
  for (const item of items) {
    const key = keyOf(item);
    if (found.at(-1)?.[0] === key) found.at(-1)[1].push(item);
    else found.push([key, [item]]);
  }
  return found;
}

// An hour's name, on the reader's clock.

export const weekdayText = (instant) => deviceTime(instant, { weekday: "short" });

/** "14", or "14:30" where the reader's clock is not a whole number of hours from UTC. */
export const hourText = (instant) => deviceTime(instant).replace(/:00$/, "");

// Each locale has names for its own region's zones, and knows the others only by their offsets.
const LOCALES = [...new Set([language, "en", "en-GB", "en-AU"])];

function zoneName(instant) {
  if (preference("clock") === "utc") return "UTC";
  const names = LOCALES.map((locale) => deviceTime(instant, { timeZoneName: "short" }, locale).split(/\s/).at(-1));
  return names.find((name) => !/\d/.test(name)) ?? names[0];
}

export const timeText = (instant) => `${deviceTime(instant)} ${zoneName(instant)}`;

export const dayAndTimeText = (instant) => `${dayText(instant)}, ${timeText(instant)}`;
