// How the manifest's hours stand to the clock, and their names. Times are milliseconds since 1970.

import { HOUR_MS, deviceTime } from "../shared/format.js";
import { preference } from "../shared/preferences.js";

export const validMs = (hour) => Date.parse(hour.validAt);

/** Returns when a step ends. The manifest gives its length only where that is not one hour. */
export const endMs = (hour) => validMs(hour) + (hour.stepHours ?? 1) * HOUR_MS;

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

export const timelineLabel = (offset) =>
  offset === 0 ? "Now" : offset > 0 ? `+${offset}h` : `−${-offset}h`;

export const ageLabel = (offset) =>
  offset === 0 ? "now" : offset > 0 ? `+${offset}h` : `${-offset}h ago`;

export function nearestHour(hours, atMs) {
  const away = (hour) => Math.abs(validMs(hour) - atMs);
  return hours.reduce((best, hour) => (away(hour) < away(best) ? hour : best), hours[0]) ?? null;
}

export const openingHour = (hours, nowMs) => currentHour(hours, nowMs) ?? nearestHour(hours, nowMs);

/** How many whole hours are missing between two neighbours. */
export const missingBetween = (earlier, later) =>
  Math.max(0, Math.ceil((validMs(later) - endMs(earlier)) / HOUR_MS));

/** The current hour's radar layer, until it expires. One from the future shows a slow clock. */
export function freshRadar(hour, hours, nowMs) {
  const radar = hour && hour === currentHour(hours, nowMs) ? hour.radar : null;
  return radar && nowMs < Date.parse(radar.expiresAt) ? radar : null;
}

// An hour's name, on the reader's clock.

export const dayText = (instant) =>
  deviceTime(instant, { weekday: "short", day: "numeric", month: "short" }).replace(",", "");

export const weekdayText = (instant) => deviceTime(instant, { weekday: "short" });

/** "14", or "14:30" where the reader's clock is not a whole number of hours from UTC. */
export const hourText = (instant) => deviceTime(instant).replace(/:00$/, "");

// The map is of America, whose zones other locales know only by their offsets.
const ZONE_NAMES = new Intl.DateTimeFormat("en-US", { timeZoneName: "short" });

function zoneName(instant) {
  if (preference("clock") === "utc") return "UTC";
  return ZONE_NAMES.formatToParts(new Date(instant)).at(-1).value;
}

export const timeText = (instant) => `${deviceTime(instant)} ${zoneName(instant)}`;

export const dayAndTimeText = (instant) => `${dayText(instant)}, ${timeText(instant)}`;
