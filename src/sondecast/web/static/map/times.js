// An hour's name, on the reader's clock.

import { deviceTime } from "../shared/format.js";
import { preference } from "../shared/preferences.js";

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
