// How both contacts pages name a mechanism, a band and a time. Logs are kept in UTC, and so shown.

import { h } from "../shared/dom.js";
import { dayName, utcTime } from "../shared/format.js";
import { tr, trc, withOwnMarks } from "../shared/language.js";
import { address } from "../shared/links.js";
import { MECHANISM_NAMES } from "../shared/mechanisms.js";
import { linkedPreferences } from "../shared/preferences.js";

export const MECHANISMS = {
  ...MECHANISM_NAMES,
  unknown: trc("a mechanism", "Unknown"),
  pending: tr("Not yet explained"),
  "no-locator": tr("No locator"),
};

export const colourOf = (mechanism) => ({ "--mechanism": `var(--map-${mechanism})` });

export function mechanismName(mechanism) {
  const swatch = h("span", { class: `swatch swatch-${mechanism}`, style: colourOf(mechanism) });
  return h("span", { class: "mechanism" }, swatch, MECHANISMS[mechanism]);
}

export function bandName(band) {
  if (band === "LIGHT") return trc("a band", "Light");
  const [, size, unit] = band.match(/^([\d.]+)(.*)$/);
  return `${withOwnMarks(size)}\u00a0${{ G: "GHz", "": "MHz" }[unit] ?? unit}`;
}

export const dayText = (iso) =>
  dayName(iso.slice(0, 10), { day: "numeric", month: "short", year: "numeric" });

export const timeText = (iso) => `${dayText(iso)}, ${utcTime(iso)}`;

export const pathName = (station, worked) => tr("{station} to {worked}", { station, worked });

export const contactAddress = (id) => address("contact/", { id, ...linkedPreferences() });

export const sum = (counts) => Object.values(counts).reduce((total, each) => total + each, 0);
