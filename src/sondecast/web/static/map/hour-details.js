// One band and hour at a place: its score, the five terms behind it, and the ducts.

import { h } from "../shared/dom.js";
import { ABSENT, number, units, utcTime } from "../shared/format.js";
import { scoreStyle } from "./palette.js";
import { shownBand, state } from "./state.js";
import { dayAndTimeText } from "./times.js";

const TERMS = {
  moisture: "Moisture",
  gradient: "Gradient",
  duct: "Duct",
  gas: "Gases",
  rain: "Rain",
};
// Fixed, so that a bar grows and shrinks as the hours play.
const BAR_RANGE_DB = { loss: 20, gain: 40 };
const RAIN_SOURCES = {
  model: "from the model",
  previousRun: "from the run before",
  reflectivity: "from the model’s reflectivity",
};

/** The reasons come worded in metres and millimetres. */
function inOwnUnits(reason) {
  const { height, rain } = units();
  const converted = (digits) => height.digits(+digits.replaceAll(",", ""));
  return reason
    .replace(
      /([\d,–]+) m\b(?!m)/,
      (_, span) => `${span.replace(/[\d,]+/g, converted)} ${height.symbol}`,
    )
    .replace(/([\d.]+) mm\/h/, (_, digits) => rain.text(+digits));
}

export function verdict(hour) {
  const { score, tier, reasons } = hour.bands[state.band];
  const style = scoreStyle(state.manifest.scoreLegend, score);
  return h(
    "div",
    {},
    h(
      "div",
      { class: "verdict" },
      h("span", { class: "verdict-score", style }, `${score ?? ABSENT}`),
      h("strong", {}, `${tier ?? "no score"} on ${shownBand().label}`),
      h("span", { class: "muted small" }, dayAndTimeText(hour.validAt)),
    ),
    h(
      "ul",
      { class: "reasons" },
      reasons.map((reason) => h("li", {}, inOwnUnits(reason))),
    ),
  );
}

function termRow(name, gainDb) {
  const { loss, gain } = BAR_RANGE_DB;
  const share = (db) => `${(100 * db) / (loss + gain)}%`;
  const barDb = Math.max(-loss, Math.min(gain, gainDb ?? 0));
  const style = { left: share(loss + Math.min(0, barDb)), width: share(Math.abs(barDb)) };
  const bar = h("i", { class: barDb < 0 ? "is-loss" : "is-gain", style });
  const text = gainDb === null ? "unknown" : `${gainDb >= 0.05 ? "+" : ""}${number(gainDb, 1)} dB`;
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, name),
    h("td", { class: "term-bar", style: { "--zero": share(loss) } }, bar),
    h("td", {}, text),
  );
}

export function termsTable(hour) {
  const { terms } = hour.bands[state.band];
  const rows = Object.entries(TERMS).map(([key, name]) => termRow(name, terms[key]));
  const table = h("table", { class: "terms" }, h("tbody", {}, rows));
  return h("section", {}, h("h3", {}, "Gain over standard air"), table);
}

function ductItem({ kind, baseM, topM, strengthMUnits, lowestTrappedMhz }) {
  const { height } = units();
  const span =
    kind === "ground-based"
      ? `Ground-based duct, up to ${height.text(topM)}`
      : `Elevated duct, ${height.digits(baseM)}–${height.text(topM)}`;
  const lowest =
    lowestTrappedMhz < 1000
      ? `${number(lowestTrappedMhz)} MHz`
      : `${number(lowestTrappedMhz / 1000, 1)} GHz`;
  const strength = `${number(strengthMUnits, 1)} M-units strong; traps from about ${lowest} up`;
  return h("li", {}, h("strong", {}, span), h("span", { class: "muted" }, strength));
}

export function ductList({ ducts, bands }) {
  const isKnown = bands[state.band].score !== null;
  const none = isKnown ? "None in the model, which misses thin ones." : "Not known here.";
  const list = h("ul", { class: "ducts" }, ducts.map(ductItem));
  const heading = h("h3", {}, "Ducts, above the model’s ground");
  return h("section", {}, heading, ducts.length ? list : h("p", { class: "muted" }, none));
}

export function provenance(hour) {
  const { height, rain } = units();
  const run = `${hour.referenceTime.slice(0, 10)} ${utcTime(hour.referenceTime)} UTC`;
  const source = hour.radarObservedAt
    ? `by radar at ${utcTime(hour.radarObservedAt)} UTC`
    : RAIN_SOURCES[hour.rainSource];
  return h(
    "p",
    { class: "muted small" },
    hour.synthetic && "Synthetic weather. ",
    `Hour ${hour.forecastHour} of the run of ${run}, on ${hour.levels} levels. `,
    `The model’s ground is at ${height.text(hour.groundM)}. `,
    source ? `Rain ${rain.text(hour.rainMmH)}, ${source}.` : "Rain is unknown.",
  );
}
