// A path's forecast: the figures at a glance, the margin in standard air, and each hour's margin.

import { endMs, missingBetween, stretches, validMs, weekdayText } from "../map/hours.js";
import { h, namedRow, table } from "../shared/dom.js";
import { ABSENT, HOUR_MS, capitalised, dayText, decibels, deviceTime, number, signed, units } from "../shared/format.js";
import { labelled, listed, tr, trc, withOwnMarks } from "../shared/language.js";
import { BY_MECHANISM, MECHANISM_NAMES } from "../shared/mechanisms.js";
import { preference } from "../shared/preferences.js";

const loss = (db) => (db == null ? ABSENT : number(db));
export const when = (instant) => `${deviceTime(instant, { weekday: "short" })} ${deviceTime(instant)}`;
const dated = (instant) => `${deviceTime(instant, { day: "numeric", month: "short" })} ${deviceTime(instant)}`;

// By this device's clock, so that a tab left open never calls an old hour "now".
export const isPast = (hour) => endMs(hour) <= Date.now();
const isNow = (hour) => !isPast(hour) && (hour.isNow || validMs(hour) <= Date.now());

/** Returns the server's best hours, best first, without any that has passed since. */
export function bestHours({ hours, bestHours: times }) {
  return times.map((time) => hours.find((hour) => hour.validAt === time)).filter((hour) => !isPast(hour));
}

const NOTED_RANGE_DB = 2;
const hasRange = ({ marginRangeDb: [least, most] = [0, 0] }) => most - least >= NOTED_RANGE_DB;
const range = ({ marginRangeDb: [least, most] }) => tr("{low} to {high}", { low: signed(least), high: signed(most) });

export const outcome = (hour) => `${decibels(hour.marginDb)} ${BY_MECHANISM[hour.mechanism]}`;

function mechanismKey(mechanism) {
  return h("span", { class: "key", "data-mechanism": mechanism }, MECHANISM_NAMES[mechanism]);
}

// The answer at a glance, and the sum that gives the standard atmosphere's margin.

export const GROUND = {
  clear: { word: trc("line of sight", "clear"), meaning: tr("The Fresnel zone is free") },
  "partly blocked": { word: trc("line of sight", "partly blocked"), meaning: tr("In sight, but grazing") },
  blocked: { word: trc("line of sight", "blocked"), meaning: tr("No line of sight in standard air") },
};

export function glance(path) {
  const now = path.hours.find(isNow);
  const [best, ...next] = path.pendingHours ? [] : bestHours(path);
  const named = (hour) => (isNow(hour) ? tr("now") : when(hour.validAt));
  const others = next.map((hour) => `${named(hour)} (${decibels(hour.marginDb)})`).join(", ");
  const distance = units().distance;
  const length = `${number(distance.convert(path.distanceKm), 1)}\u00a0${distance.symbol}`;
  const bearings = tr("Aim {bearing}°, back {reverse}°", { bearing: number(path.from.bearingDeg, 1), reverse: number(path.to.bearingDeg, 1) });
  return h(
    "dl",
    { class: "glance" },
    now ? margin("now", tr("Margin now"), now, eachWay(path, now)) : margin("standard", tr("Margin in standard air"), path, eachWay(path, path)),
    best
      ? margin("best", tr("Best hour: {when}", { when: named(best) }), best, others && tr("Then {hours}", { hours: others }))
      : tile("best", tr("Best hour"), ...(path.pendingHours ? ["…", tr("The hours are being solved")] : [tr("Unknown"), tr("It needs a forecast")])),
    tile("distance", tr("Distance"), length, bearings),
    tile("verdict", trc("terrain", "Ground"), capitalised(GROUND[path.verdict].word), GROUND[path.verdict].meaning),
  );
}

/** Where the two directions differ, the margin is the weaker one's. */
function eachWay({ from, to }, { marginsDb: [there, back] }) {
  const values = { station: from.name, margin: decibels(there), otherStation: to.name, otherMargin: decibels(back) };
  return Math.abs(there - back) >= 1 && tr("{station} is heard at {margin}, and {otherStation} at {otherMargin}", values);
}

export function standardAir(path) {
  const row = (label, db, kind) => namedRow({ class: kind }, label, db);
  const bearable = ({ name }, db) => row(tr("Loss {station}’s signal can bear", { station: name }), number(db, 1));
  const [there, back] = path.budget.greatestLossesDb;
  const direct = path.freeSpaceDb + path.diffractionDb - path.thinAirDb;
  return h(
    "section",
    { class: "card", id: "standard-air" },
    h("h2", {}, tr("In a standard atmosphere")),
    h("p", { class: "muted small lede" }, tr("By ITU-R P.452 with ΔN {lapse}, in dB.", { lapse: withOwnMarks(`${path.deltaN}`) })),
    h(
      "table",
      { class: "table" },
      h(
        "tbody",
        {},
        row(tr("Free space and gases"), number(path.freeSpaceDb, 1), "part"),
        row(tr("Diffraction"), number(path.diffractionDb, 1), "part"),
        path.thinAirDb !== 0 && row(tr("Air at the ray’s height"), number(-path.thinAirDb, 1), "part"),
        row(tr("Direct loss"), number(direct, 1)),
        row(tr("Troposcatter loss"), number(path.troposcatterDb, 1)),
        there === back
          ? row(tr("Loss your stations can bear"), number(there, 1))
          : [bearable(path.from, there), bearable(path.to, back)],
        row(tr("Margin, {byMechanism}", { byMechanism: BY_MECHANISM[path.mechanism] }), signed(path.marginDb), "total"),
      ),
    ),
    h(
      "p",
      { class: "muted small" },
      tr("Above 0 dB, a contact should be possible. These are estimates, not tested against real signals."),
    ),
  );
}

function margin(name, label, air, more) {
  const { marginDb, mechanism } = air;
  const isOpen = marginDb >= 0;
  const values = { byMechanism: BY_MECHANISM[mechanism] };
  const detail = isOpen ? tr("Workable, {byMechanism}", values) : tr("Too weak, {byMechanism}", values);
  return tile(name, label, decibels(marginDb), [detail, hasRange(air) && tr("Range {margins}", { margins: `${range(air)}\u00a0dB` }), more], isOpen ? "open" : "shut");
}

function tile(name, label, value, detail, tone = "") {
  return h(
    "div",
    { class: "card", id: `glance-${name}` },
    h("dt", {}, label),
    h("dd", { class: `figure ${tone}` }, value),
    [detail].flat().filter(Boolean).map((line) => h("dd", { class: "muted small" }, line)),
  );
}

// The forecast's hours: a bar for each margin, and a table of every mechanism's loss.

const LABEL_PX = 30;
const LEAST_SPAN_DB = 10;
const MOST_COLUMNS = 150;
const FEWEST_DAYS_NAMED = 4;
const COLUMNS = {
  direct: trc("narrow column of losses", "Direct"),
  troposcatter: trc("narrow column of losses", "Tropo"),
  duct: trc("narrow column of losses", "Duct"),
  rainScatter: trc("narrow column of losses", "Rain"),
};

export function hourly(path, widthPx, drawn, choose) {
  const ahead = path.hours.filter((hour) => !isPast(hour));
  const hours = ahead.length ? ahead : path.hours;
  if (!hours.length) return null;
  const labelOf = (hour) => tr(path.models.find(({ slug }) => slug === hour.model)?.label ?? hour.model);
  const runs = [...new Set(hours.map(labelOf))].map((label) => {
    const times = hours.filter((hour) => labelOf(hour) === label).map((hour) => hour.referenceTime);
    return trc("after “from”", "{model}’s run of {time}", { model: label, time: dated(times.sort().at(-1)) });
  });
  const clock = preference("clock") === "utc" ? tr("Times are UTC.") : tr("Times are on your clock.");
  return h(
    "section",
    { class: "card", id: "hourly" },
    h("h2", {}, ahead.length ? tr("Hour by hour") : tr("Past hours")),
    h("p", { class: "muted small lede" }, tr("Margin in dB, from {runs}.", { runs: listed(runs) }), ` ${clock}`),
    bars(hours, widthPx, drawn, choose),
    h("p", { class: "row keys small" }, [...new Set(hours.map((hour) => hour.mechanism))].map(mechanismKey), hours.some(hasRange) && h("span", { class: "key range-key" }, tr("Range, if the layers lie higher, lower or weaker"))),
    lossTable(hours, path.pendingHours ? [] : bestHours(path), labelOf),
  );
}

function bars(hours, widthPx, drawn, choose) {
  const margins = hours.map((hour) => hour.marginDb);
  const low = Math.min(0, ...hours.map((hour) => hour.marginRangeDb[0]));
  const high = Math.max(low < 0 ? 0 : LEAST_SPAN_DB, ...hours.map((hour) => hour.marginRangeDb[1]));
  const span = Math.max(LEAST_SPAN_DB, high - low);
  const percent = (db) => `${(100 * db) / span}%`;
  const columns = withGaps(hours);
  const every = Math.ceil((LABEL_PX * columns.length) / widthPx);
  // Where figures would touch the next bar, only the peak and the deepest dip have one.
  const [peak, dip] = [Math.max(...margins), Math.min(...margins)].map((db) => margins.indexOf(db));
  const extremes = [hours[peak], Math.abs(peak - dip) >= every && hours[dip]];
  const ticks = tickLabels(columns, every);
  const column = ([instant, hour]) => {
    const tick = ticks.has(instant) && h("span", { class: "tick" }, ticks.get(instant));
    if (!hour) return h("div", { class: "column" }, tick);
    const [least, most] = hour.marginRangeDb;
    const between = (from, to) => ({ top: percent(high - to), height: percent(to - from) });
    return h(
      "div",
      { class: hour === drawn ? "column drawn" : "column", title: labelled(when(hour.validAt), outcome(hour)), onclick: () => choose(hour.validAt) },
      h("span", { class: hour.marginDb < 0 ? "bar under" : "bar", "data-mechanism": hour.mechanism, style: between(Math.min(0, hour.marginDb), Math.max(0, hour.marginDb)) }),
      hasRange(hour) && h("span", { class: "range", style: between(least, most) }),
      (every === 1 || extremes.includes(hour)) && h("b", {}, signed(hour.marginDb)),
      tick,
    );
  };
  const zero = h("span", { class: "zero", style: { top: percent(high) } });
  // The table says all of this, in a form that can be read aloud.
  return h("div", { class: "bars", "aria-hidden": "true" }, zero, columns.map(column));
}

/** The labels under the bars, by instant, at least `every` columns apart: days if there are many, else hours. */
export function tickLabels(columns, every) {
  const days = stretches(columns, ([instant]) => dayText(instant)).map(([, its]) => its);
  if (days.length >= FEWEST_DAYS_NAMED) {
    const roomy = days.filter((its) => 1.5 * its.length >= every);
    return new Map(roomy.map((its) => its[its.length >> 1][0]).map((instant) => [instant, weekdayText(instant)]));
  }
  const label = (instant, hour) => (hour && isNow(hour) ? tr("Now") : deviceTime(instant).slice(0, 2));
  return new Map(columns.filter((_, n) => n % every === 0).map(([instant, hour]) => [instant, label(instant, hour)]));
}

/** `[instant, hour]` for each step, and an instant alone for each that is missing between them. */
export function withGaps(hours) {
  const columns = hours.flatMap((hour, n) => {
    const stepMs = endMs(hour) - validMs(hour);
    const missingMs = hours[n + 1] ? missingBetween(hour, hours[n + 1]) * HOUR_MS : 0;
    const gaps = Array.from({ length: Math.ceil(missingMs / stepMs) }, (_, gap) => [endMs(hour) + gap * stepMs]);
    return [[validMs(hour), hour], ...gaps];
  });
  return columns.length > MOST_COLUMNS ? columns.filter(([, hour]) => hour) : columns;
}

function lossTable(hours, best, labelOf) {
  const row = (hour) => {
    const least = Math.min(...Object.values(hour.lossesDb).filter((db) => db != null));
    const isUnknown = { rainScatter: hour.rainDb == null, duct: hour.ductsKnown === false };
    const cell = (name) =>
      h(
        "td",
        { class: hour.lossesDb[name] === least ? "least" : "muted" },
        isUnknown[name] ? "?" : loss(hour.lossesDb[name]),
      );
    return namedRow(
      { class: best.includes(hour) ? "best" : null },
      isNow(hour) ? tr("Now") : (isPast(hour) ? dated : when)(hour.validAt),
      h("td", { class: "by" }, mechanismKey(hour.mechanism)),
      ...Object.keys(COLUMNS).map(cell),
      h("td", { class: "least" }, signed(hour.marginDb), hasRange(hour) && h("small", { class: "muted" }, h("span", { class: "unseen" }, `, ${trc("of margins", "range")} `), range(hour))),
    );
  };
  const headings = [tr("Hour"), h("th", { scope: "col", class: "by" }, trc("heading over mechanisms", "Best by")), ...Object.values(COLUMNS), tr("Margin")];
  const byModel = stretches(hours, labelOf);
  const modelRow = (label) => h("tr", { class: "model" }, h("th", { scope: "rowgroup", colspan: headings.length }, label));
  const rows = byModel.flatMap(([label, its]) => [...(byModel.length > 1 ? [modelRow(label)] : []), ...its.map(row)]);
  const losses = table({ class: "table" }, headings, rows);
  losses.caption = h("caption", { class: "muted small" }, tr("Loss in dB by the direct ray, troposcatter, a duct and rain scatter. A dash means there is no such way, and ? that the model cannot tell. The best hours are shaded."));
  return losses;
}
