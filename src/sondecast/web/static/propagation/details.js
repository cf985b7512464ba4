// The panel that a click on the map opens: one band's score, terms and ducts, and every band by hour.

import { currentHour, dayAndTimeText, freshRadar, hourText, missingBetween, stepHolding, stretches, weekdayText } from "../map/hours.js";
import { modelOf } from "../map/models.js";
import { bearingText, course, parsePlace } from "../map/places.js";
import { chooseHour, choosePoint, loader, onChange, shown, state, whenNew } from "../map/state.js";
import { pause } from "../map/timeline.js";
import { credits } from "../shared/credits.js";
import { bulletList, byId, h, namedRow, refill, table } from "../shared/dom.js";
import { ABSENT, dayText, number, positionText, units, utcTime } from "../shared/format.js";
import { language, tr } from "../shared/language.js";
import { hasServer } from "../shared/links.js";
import { showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { preference, theme } from "../shared/preferences.js";
import { heightNote, rating } from "./height.js";
import { TIER_NAMES, scoreStyle } from "./palette.js";
import { chooseBand, chooseHome, fetchConditions, listedBands, shownBand } from "./state.js";

const body = byId("details-body");

function currentRadar() {
  const [all, nowMs] = [state.manifest?.hours ?? [], Date.now()];
  return freshRadar(currentHour(all, nowMs), all, nowMs);
}

function courseText(from, to) {
  const { bearingDeg, rangeKm } = course(from, to);
  return `${bearingText(bearingDeg)}, ${tr("{distance} from {locator}", { distance: units().distance.text(rangeKm), locator: from.locator })}`;
}

/** A bare locator means its square's centre, whose figures may differ from a point's beside it. */
const titleText = ({ locator, text }) => (text === locator ? locator : tr("A point in {locator}", { locator }));

function whereText({ point, home }) {
  const position = positionText(point);
  const isAway = home && home.locator !== point.locator;
  return isAway ? `${position} · ${courseText(home, point)}` : position;
}

function exportNote({ point, conditions: { locator, latitude, longitude } }) {
  if (hasServer || locator === point.locator) return null;
  const distance = units().distance.text(course(point, { lat: latitude, lon: longitude }).rangeKm);
  const text = tr("This copy holds only some places. These figures are for {locator}, {distance} away.", { locator, distance });
  return h("p", { class: "notice small" }, text);
}

function homeButton({ point, home }) {
  const onclick = () => chooseHome(parsePlace(point.locator));
  const button = h("button", { class: "button", type: "button", onclick }, tr("Make this my locator"));
  return home?.locator !== point.locator && button;
}

function drawConditions() {
  const { hours } = state.conditions;
  const hour = stepHolding(hours, state.atMs);
  const scrolledPx = body.querySelector(".band-table")?.scrollLeft ?? 0;
  refill(
    body,
    exportNote(state),
    hour
      ? [verdict(hour), termsTable(hour), ductList(hour)]
      : h("p", {}, tr("No figures for this hour.")),
    bandTable(hours, hour),
    hour && provenance(hour),
    homeButton(state),
  );
  keepShownInSight(body.querySelector(".band-table"), scrolledPx);
}

/** `scores` is the picture on the map. Returns a function that tries again after a failure. */
export function startDetails(scores) {
  const loading = loader("conditions", (point, manifest, radar) => point && manifest && fetchConditions(point, radar));

  const draw = whenNew((point, isOutside) => {
    byId("details").hidden = !point;
    if (!point) return;
    byId("details-title").textContent = titleText(point);
    byId("details-position").textContent = whereText(state);
    if (isOutside) showEmpty(body, tr("No forecast here"), tr("This place is outside the coloured area."));
    else if (loading.failure) showFailure(body, tr("this place"), loading.failure, loading.retry);
    else if (state.conditions) drawConditions();
    else showLoading(body, tr("every band"));
  });

  onChange(() => {
    const { manifest, conditions, home, atMs, band } = state;
    const point = shown().hour ? state.point : null;
    // The picture knows the area's true edge, which spares the server a question it must refuse.
    const covers = point && scores.covers(point);
    const isKnown = covers || (covers === null && !scores.isLoading);
    loading.load(isKnown ? point : null, manifest, currentRadar());
    const looks = [units(), theme(), preference("clock")];
    draw(point, covers === false, conditions, loading.failure, home, atMs, band, state.height, ...looks);
  });

  return loading.retry;
}

// One band and hour at a place: its score, the five terms behind it, and the ducts.

const TERMS = {
  moisture: tr("Moisture"),
  gradient: tr("Gradient"),
  duct: tr("Duct"),
  gas: tr("Gases"),
  rain: tr("Rain"),
};
// Fixed, so that a bar grows and shrinks as the hours play.
const BAR_RANGE_DB = { loss: 20, gain: 40 };
const SKY_WAVES_BELOW_MHZ = 100;
const TROPOSPHERE_ONLY = tr("Sporadic E, meteor scatter and F2 are not forecast.");
const RAIN_BY_SOURCE = {
  radar: (values) => tr("Rain {rate}, by radar at {time} UTC.", values),
  model: (values) => tr("Rain {rate}, from the model.", values),
  previousRun: (values) => tr("Rain {rate}, from the run before.", values),
  reflectivity: (values) => tr("Rain {rate}, from the model’s reflectivity.", values),
};

/** A static export's reasons are English, so it has their messages and figures too. */
function reasonsOf({ reasons, imperialReasons, unworded }) {
  if (language === "en" || !unworded) return (preference("units") === "imperial" && imperialReasons) || reasons;
  const { height, rain } = units();
  return unworded.map(([message, gainDb, spanM, rainMmH]) => {
    const cause = tr(message, { base: height.digits(spanM?.[0]), top: height.text(spanM?.[1]), rate: rain.text(rainMmH) });
    return gainDb === null ? cause : `${cause} (${gainDb > 0 ? "+" : ""}${number(gainDb)} dB)`;
  });
}

function verdict(hour) {
  const rated = rating(hour, state.band);
  const { score, tier } = rated;
  const band = shownBand().label;
  const style = scoreStyle(state.manifest.scoreLegend, score);
  const model = modelOf(state.manifest, hour);
  const cautions = [model.caveat, shownBand().frequencyMhz < SKY_WAVES_BELOW_MHZ && TROPOSPHERE_ONLY].filter(Boolean);
  return h(
    "div",
    {},
    h(
      "div",
      { class: "verdict" },
      h("span", { class: "verdict-score", style }, `${score ?? ABSENT}`),
      h("strong", {}, tier ? tr("{rating} on {band}", { rating: TIER_NAMES[tier], band }) : tr("no score on {band}", { band })),
      h("span", { class: "muted small" }, `${dayAndTimeText(hour.stepAt ?? hour.validAt)} · ${model.label}`),
    ),
    bulletList({ class: "reasons" }, reasonsOf(rated)),
    heightNote(hour),
    cautions.length > 0 && h("p", { class: "notice small caution" }, cautions.join(" ")),
  );
}

function termRow(name, gainDb) {
  const { loss, gain } = BAR_RANGE_DB;
  const share = (db) => `${(100 * db) / (loss + gain)}%`;
  const barDb = Math.max(-loss, Math.min(gain, gainDb ?? 0));
  const style = { left: share(loss + Math.min(0, barDb)), width: share(Math.abs(barDb)) };
  const bar = h("i", { class: barDb < 0 ? "is-loss" : "is-gain", style });
  const text = gainDb === null ? tr("unknown") : `${gainDb >= 0.05 ? "+" : ""}${number(gainDb, 1)} dB`;
  return namedRow({}, name, h("td", { class: "term-bar", style: { "--zero": share(loss) } }, bar), text);
}

function termsTable(hour) {
  const { terms } = rating(hour, state.band);
  const rows = Object.entries(TERMS).map(([key, name]) => termRow(name, terms[key]));
  const gains = h("table", { class: "terms" }, h("tbody", {}, rows));
  return h("section", {}, h("h3", {}, tr("Gain over standard air")), gains);
}

function ductItem({ kind, baseM, topM, strengthMUnits, lowestTrappedMhz }) {
  const { height } = units();
  const span =
    kind === "ground-based"
      ? tr("Ground-based duct, up to {top}", { top: height.text(topM) })
      : tr("Elevated duct, {base}–{top}", { base: height.digits(baseM), top: height.text(topM) });
  const frequency =
    lowestTrappedMhz < 1000
      ? `${number(lowestTrappedMhz)} MHz`
      : `${number(lowestTrappedMhz / 1000, 1)} GHz`;
  const strength = tr("{strength} M-units strong; traps from about {frequency} up", { strength: number(strengthMUnits, 1), frequency });
  return h("li", {}, h("strong", {}, span), h("span", { class: "muted" }, strength));
}

function ductList({ ducts, bands }) {
  const isKnown = bands[state.band].score !== null;
  const none = isKnown ? tr("None in the model, which misses thin ones.") : tr("Not known here.");
  const list = h("ul", { class: "ducts" }, ducts.map(ductItem));
  const heading = h("h3", {}, tr("Ducts, above the model’s ground"));
  return h("section", {}, heading, ducts.length ? list : h("p", { class: "muted" }, none));
}

function provenance(hour) {
  const { height, rain } = units();
  const run = `${hour.referenceTime.slice(0, 10)} ${utcTime(hour.referenceTime)} UTC`;
  const model = modelOf(state.manifest, hour);
  const step = { hour: hour.forecastHour, model: model.label, time: run };
  const fall = { rate: rain.text(hour.rainMmH), time: hour.radarObservedAt && utcTime(hour.radarObservedAt) };
  const sentences = [
    hour.synthetic && tr("Synthetic weather."),
    hour.levels === "native"
      ? tr("Hour {hour} of {model}’s run of {time}, on native levels.", step)
      : tr("Hour {hour} of {model}’s run of {time}, on pressure levels.", step),
    tr("The model’s ground is at {height}.", { height: height.text(hour.groundM) }),
    RAIN_BY_SOURCE[hour.rainSource]?.(fall) ?? tr("Rain is unknown."),
  ];
  return h(
    "p",
    { class: "muted small" },
    sentences.filter(Boolean).join(" "),
    credits([model]).map((credit) => [" ", credit]),
  );
}

// Every band by hour at a place. A click on a cell puts that band and hour on the map.

function bandTable(hours, shownHour) {
  const { scoreLegend } = state.manifest;
  const marks = (hour, at) =>
    [
      hour === shownHour && "is-shown",
      at > 0 && missingBetween(hours[at - 1], hour) && "after-gap",
    ]
      .filter(Boolean)
      .join(" ") || null;

  const head = (hour, at) => {
    const title = dayAndTimeText(hour.validAt);
    return h("th", { scope: "col", class: marks(hour, at), title }, hourText(hour.validAt));
  };
  const row = ({ name, label }) => {
    const cell = (hour, at) => {
      const score = rating(hour, name)?.score;
      const onclick = () => (pause(), chooseBand(name), chooseHour(hour));
      const style = scoreStyle(scoreLegend, score);
      return h("td", { class: marks(hour, at), style, onclick }, `${score ?? ABSENT}`);
    };
    const attributes = { class: name === state.band ? "is-shown" : null };
    return namedRow(attributes, label, ...hours.map(cell));
  };

  const title = tr("Every band, by hour");
  const scores = table({}, [tr("Band"), ...hours.map(head)], listedBands().map(row));
  const days = stretches(hours, (hour) => dayText(hour.validAt)).map(([, its]) => [weekdayText(its[0].validAt), its]);
  const models = stretches(hours, (hour) => modelOf(state.manifest, hour).label);
  scores.tHead.prepend(...[[tr("Model"), models], [tr("Day"), days]].filter(([, spans]) => spans.length > 1).map(spanNames));
  const scroller = { class: "band-table", tabindex: 0, role: "group", "aria-label": title };
  return h(
    "section",
    {},
    h("h3", {}, title),
    h("div", { ...scroller, "data-key": "bands" }, scores),
  );
}

/** A row of headings, each over several hours. */
function spanNames([title, spans]) {
  const heading = ([name, its]) => h("th", { scope: "colgroup", colspan: its.length, title: name }, h("div", {}, h("span", {}, name)));
  return h("tr", { class: "span-names" }, h("th", { scope: "row" }, title), spans.map(heading));
}

/** Scrolls to `leftPx`, or further if the shown hour would be out of sight there. */
function keepShownInSight(scroller, leftPx) {
  const shown = scroller.querySelector("thead .is-shown");
  const namesPx = scroller.querySelector("th").offsetWidth;
  scroller.scrollLeft = leftPx;
  if (!shown) return;
  const at = shown.offsetLeft - leftPx;
  if (at < namesPx || at + shown.offsetWidth > scroller.clientWidth) {
    scroller.scrollLeft = shown.offsetLeft - namesPx - shown.offsetWidth;
  }
}
