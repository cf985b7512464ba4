// Numbers and times as the reader has chosen to see them. An absent value is a dash, never zero.

import { language, locale as ownLocale, tr, trc, trn, withOwnMarks } from "./language.js";
import { preference } from "./preferences.js";

export const ABSENT = "–";
export const HOUR_MS = 3_600_000;

const FOOT_M = 0.3048;
const MILE_M = 1609.344;
// Symbol, factor from the documents' unit, decimals and offset.
const UNITS = {
  metric: {
    height: ["m", 1, 0],
    altitude: ["m", 1, -1],
    distance: ["km", 1, 0],
    wind: ["km/h", 3.6, 0],
    climb: ["m/s", 1, 1],
    sink: ["m/s", 1, 2],
    temperature: ["°C", 1, 0],
    rain: ["mm/h", 1, 1],
  },
  imperial: {
    height: ["ft", 1 / FOOT_M, 0],
    altitude: ["ft", 1 / FOOT_M, -1],
    distance: ["mi", 1000 / MILE_M, 0],
    wind: ["mph", 3600 / MILE_M, 0],
    climb: ["ft/min", 60 / FOOT_M, -1],
    sink: ["ft/min", 60 / FOOT_M, 0],
    temperature: ["°F", 1.8, 0, 32],
    rain: ["in/h", 1 / 25.4, 2],
  },
};
const POINTS = trc("compass points", "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW").split(" ");
const formats = new Map();

function kept(key, make) {
  if (!formats.has(key)) formats.set(key, make());
  return formats.get(key);
}

/** The reader's units. Each has `symbol`, and `convert`, `digits` and `text` of an SI value. */
export function units() {
  const system = preference("units");
  const entries = Object.entries(UNITS[system]);
  return kept(system, () => Object.fromEntries(entries.map(([name, row]) => [name, unit(...row)])));
}

function unit(symbol, factor, decimals, offset = 0) {
  const convert = (value) => value * factor + offset;
  const digits = (value) => (Number.isFinite(value) ? number(convert(value), decimals) : ABSENT);
  const text = (value) => (Number.isFinite(value) ? `${digits(value)}\u00a0${symbol}` : ABSENT);
  return { symbol, convert, digits, text, toSi: (shown) => (shown - offset) / factor };
}

/** Negative decimals round to tens, hundreds and so on. */
export function number(value, decimals = 0) {
  const places = Math.max(0, decimals);
  const options = { minimumFractionDigits: places, maximumFractionDigits: places };
  const rounded = Math.round(value * 10 ** decimals) / 10 ** decimals + 0;
  const format = kept(places, () => new Intl.NumberFormat("en", options));
  return withOwnMarks(format.format(rounded || 0)).replace("-", "−");
}

/** Whole decibels, but tenths where rounding would hide which side of 0 it is on. */
export const signed = (db) => `${db < 0 ? "" : "+"}${number(db, Math.abs(db) < 1 ? 1 : 0)}`;
export const decibels = (db) => `${signed(db)}\u00a0dB`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function compass(fromDeg) {
  return POINTS[Math.round(fromDeg / 22.5) % 16];
}

/** "46.50° N, 8.10° E". The same in every language: an O is east in German and west in French. */
export function positionText({ lat, lon }, decimals = 2) {
  const degrees = (value, sides) => `${Math.abs(value).toFixed(decimals)}° ${sides[+(value < 0)]}`;
  return `${degrees(lat, "NS")}, ${degrees(lon, "EW")}`;
}

/** "14:00" in UTC. */
export function utcTime(instant) {
  return new Date(instant).toISOString().slice(11, 16);
}

/** "14:00" on the reader's clock: UTC, or the offset that the ISO text itself carries. */
export function siteTime(isoText) {
  return preference("clock") === "utc" ? utcTime(isoText) : isoText.slice(11, 16);
}

let localZone;

/** Makes "local time" that of the place that a page shows. A zone that the browser lacks counts as UTC. */
export function setLocalZone(timeZone) {
  try {
    localZone = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    localZone = "UTC";
  }
}

/** How far local time is ahead of UTC at an instant. */
export function localOffsetMinutes(atMs) {
  const name = deviceTime(atMs, { timeZone: localZone, timeZoneName: "longOffset" }, "en");
  const [, sign, hours = 0, minutes = 0] = /GMT([+−-])(\d\d):(\d\d)/.exec(name) ?? [];
  return (sign === "+" ? 1 : -1) * (60 * hours + +minutes) || 0;
}

/** Of an instant with no site, in UTC or local time, which is the device's unless set. Takes Intl's options. */
export function deviceTime(instant, options = { hour: "2-digit", minute: "2-digit" }, locale = ownLocale) {
  const timeZone = preference("clock") === "utc" ? "UTC" : localZone;
  const all = { hourCycle: "h23", timeZone, ...options };
  const format = kept(locale + JSON.stringify(all), () => new Intl.DateTimeFormat(locale, all));
  return format.format(new Date(instant));
}

const SHORT_DATE = { weekday: "short", day: "numeric", month: "short" };

/** Of an instant: "Wed 12 Aug", or what Intl's options ask for. Browsers differ on the English comma. */
export function dayText(instant, options = SHORT_DATE) {
  const text = deviceTime(instant, options);
  return language === "en" ? text.replace(",", "") : text;
}

/** The same, of a date like 2026-08-12. */
export const dayName = (day, options = SHORT_DATE) => dayText(`${day}T12:00Z`, { ...options, timeZone: "UTC" });

/** "40 min", "5 h" or "3 days". */
export function duration(ms) {
  const minutes = Math.floor(Math.max(0, ms) / 60_000);
  if (minutes < 60) return `${minutes}\u00a0min`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}\u00a0h` : trn("{count}\u00a0day", "{count}\u00a0days", Math.floor(hours / 24));
}

// "3 days" changes its form after some languages' word for "ago".
function relative(ms) {
  const days = Math.floor(ms / (24 * HOUR_MS));
  if (days < 2) return tr("{duration} ago", { duration: duration(ms) });
  return trn("{count}\u00a0day ago", "{count}\u00a0days ago", days);
}

export function ago(instant) {
  const ms = Date.now() - new Date(instant);
  return ms < 60_000 ? tr("just now") : relative(ms);
}
