// How margins, losses and hours are written.

import { h } from "../shared/dom.js";
import { ABSENT, deviceTime, HOUR_MS, number } from "../shared/format.js";

export const signed = (db) => `${Math.round(db) > 0 ? "+" : ""}${number(db)}`;
export const loss = (db) => (db == null ? ABSENT : number(db));
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const spoken = (mechanism) => mechanism.replaceAll("-", " ");
export const when = (instant) => `${deviceTime(instant, { weekday: "short" })} ${deviceTime(instant)}`;
export const dated = (instant) => `${deviceTime(instant, { day: "numeric", month: "short" })} ${deviceTime(instant)}`;

// By this device's clock, so that a tab left open never calls an old hour "now".
export const isPast = (hour) => Date.parse(hour.validAt) + HOUR_MS <= Date.now();
export const isNow = (hour) => !isPast(hour) && Date.parse(hour.validAt) <= Date.now();

export function bestHour(hours) {
  const ahead = hours.filter((hour) => !isPast(hour));
  return ahead.find((hour) => ahead.every((other) => other.marginDb <= hour.marginDb));
}

export function mechanismKey(mechanism) {
  return h("span", { class: "key", "data-mechanism": mechanism }, capital(spoken(mechanism)));
}
