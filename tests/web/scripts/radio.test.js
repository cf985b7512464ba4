// Places, hours, colours and the service's chip on the map, and the path's and contacts' words.

import { deepEqual, equal, match, ok } from "node:assert/strict";
import { test } from "node:test";

import { fromPython, load, open, setClock, withPlainSpaces } from "./support.js";

const { bandName } = await load("contacts/wording.js");
const { serviceChips, staleness } = await load("map/freshness.js");
const clock = await load("map/hours.js");
const { recolouredPng } = await load("map/colours.js");
const { scoreStyle, themed } = await load("propagation/palette.js");
const { settleBand } = await load("propagation/state.js");
const { bearingText, course, locatorOf, parsePlace, placeToward } = await load("map/places.js");
const { described, finestIn, hasPlace, openingArea } = await load("map/models.js");
const { state, takeManifest } = await load("map/state.js");
const { isPast, tickLabels, withGaps } = await load("path/answer.js");
const { signed } = await load("shared/format.js");

const at = (time) => `2026-08-12T${time}:00Z`;
const ms = (time) => Date.parse(at(time));
const HOURS = ["12:00", "13:00", "14:00", "17:00"].map((time) => ({ validAt: at(time) }));
const near = (found, wanted, within) => ok(Math.abs(found - wanted) < within, `${found}, not ${wanted}`);

test("locators and their centres agree with the maidenhead library", () => {
  for (const [lat, lon, locator, centre] of fromPython.locators) {
    equal(locatorOf(lat, lon), locator);
    const place = parsePlace(` ${locator.toUpperCase()} `);
    equal(place.text, locator);
    near(place.lat, centre[0], 1e-6);
    near(place.lon, centre[1], 1e-6);
  }
});

test("the poles and the date line have locators", () => {
  deepEqual([locatorOf(-90, -180), locatorOf(90, 179.99), locatorOf(0, 180)], ["AA00aa", "RR99xx", "AJ00aa"]);
});

test("a position is read however it is written", () => {
  for (const text of [
    "47.6, −122.3",
    "47.6N 122.3W",
    "47,6 -122,3",
    "47,6° N; 122,3° W",
    "W 122°18′ N 47°36′",
    `47°36'00"N 122°18'00"W`,
  ]) {
    equal(parsePlace(text)?.text, "47.6,-122.3", text);
  }
  equal(parsePlace("33,9° S; 151,2° E").text, "-33.9,151.2");
});

test("what is no place is not guessed at", () => {
  for (const text of [null, "", "ZZ99", "EM1", "91,0", "0,181", "47.6N 122.3S", "47°61'N 122W", "-47N 122W"]) {
    equal(parsePlace(text), null, text);
  }
});

test("bearings and ranges agree with PROJ, and lead to the other end", () => {
  for (const [from, to, bearingDeg, rangeKm] of fromPython.courses) {
    near(course(from, to).bearingDeg, bearingDeg, 1e-6);
    near(course(from, to).rangeKm, rangeKm, 1e-4);
    const [lat, lon] = placeToward(from, bearingDeg, rangeKm);
    near(course({ lat, lon }, to).rangeKm, 0, 1e-4);
  }
  deepEqual([5.4, 359.6].map(bearingText), ["005°", "000°"]);
});

test("only the hour that holds the clock is now, and a forecast with none says why", () => {
  for (const [time, labels, warning] of [
    ["11:50", "+1h +2h +3h +6h", /^Every hour is still to come: the first begins in 10\smin/],
    ["12:00", "Now +1h +2h +5h"],
    ["12:59", "Now +1h +2h +5h"],
    ["13:00", "−1h Now +1h +4h"],
    ["15:00", "−3h −2h −1h +2h", /^There is no data for the current hour/],
    ["17:40", "−5h −4h −3h Now"],
    ["18:00", "−6h −5h −4h −1h", /^Out of date: the last hour is from 1h ago/],
  ]) {
    const offsets = HOURS.map((hour) => clock.hoursFromNow(hour, HOURS, ms(time)));
    equal(offsets.map(clock.timelineLabel).join(" "), labels, time);
    match(staleness(HOURS, ms(time)) ?? "", warning ?? /^$/);
  }
  deepEqual([clock.missingBetween(HOURS[1], HOURS[2]), clock.missingBetween(HOURS[2], HOURS[3])], [0, 2]);
});

test("a three-hour step is now for all of its length, and leaves no gap", () => {
  const steps = ["12:00", "15:00", "21:00"].map((time) => ({ validAt: at(time), stepHours: 3 }));
  const current = ["14:59", "15:00", "18:00"].map((time) => clock.currentHour(steps, ms(time)));
  deepEqual(current, [steps[0], steps[1], null]);
  deepEqual([1, 2].map((n) => clock.missingBetween(steps[n - 1], steps[n])), [0, 3]);
  equal(staleness(steps, ms("23:30")), null);
});

test("radar counts on the current hour alone, until it expires", () => {
  const hour = { validAt: at("13:00"), radar: { observedAt: at("13:16"), expiresAt: at("13:31") } };
  const counts = (time) => Boolean(clock.freshRadar(hour, [hour], ms(time)));
  deepEqual(["12:50", "13:10", "13:30", "13:31"].map(counts), [false, true, true, false]);
});

test("the map opens on the present, else on the nearest hour, and knows an hour that it lacks", () => {
  const opened = (now, atMs) => {
    setClock(at(now));
    Object.assign(state, { atMs, lostMs: null, band: "<b>" });
    takeManifest({ hours: HOURS, bands: [{ name: "10G" }] }, settleBand);
    return [state.atMs, state.lostMs, state.band];
  };
  deepEqual(opened("13:50", null), [ms("13:00"), null, "10G"]);
  deepEqual(opened("23:00", null), [ms("17:00"), null, "10G"]);
  deepEqual(opened("13:50", ms("15:00")), [ms("14:00"), ms("15:00"), "10G"]);
});

test("an hour is named with its zone", () => {
  open();
  equal(clock.dayAndTimeText(at("03:00")), "Tue 11 Aug, 22:00 CDT");
  open("clock=utc");
  equal(clock.dayAndTimeText(at("03:00")), "Wed 12 Aug, 03:00 UTC");
});

test("the chip shows the sweep, or a problem that concerns the map", () => {
  const chip = (states, more) => {
    const hours = states.map((name) => ({ state: name }));
    const sweeps = hours.length ? [{ map: "propagation", referenceTime: at("12:00"), hours }] : [];
    const status = { service: "running", sweeps, gaps: [], alerts: [], problemTopics: [], ...more };
    return serviceChips(status, null, "propagation")[0];
  };
  const troubled = (...problemTopics) => chip(["published"], { problemTopics, alerts: problemTopics.map((it) => `on ${it}`) });
  for (const [{ text }, wanted] of [
    [chip([]), "Waiting for the first run"],
    [chip(["published", "running", "ahead"]), "Updating 12Z run: 1 of 3 hours"],
    [chip(["published", "late", "ahead"]), "12Z run: 1 of 3 hours, waiting for the rest"],
    [chip(["published", "failed"]), "12Z run: 1 of 2 hours, 1 failed"],
    [chip(["published"], { service: "stopped" }), "Updates have stopped"],
    [troubled("soaring", "logbook"), "12Z run complete"],
    [troubled("service"), "Updates are held up"],
  ]) {
    equal(text, wanted);
  }
  equal(troubled("soaring", "map").detail, "on map");
});

test("each model of this map has a chip of its own", () => {
  const sweep = (map, label, state) => ({ map, label, referenceTime: at("06:00"), hours: [{ state }] });
  const sweeps = [sweep("propagation", "ICON-EU", "published"), sweep("thermals", "X", "failed"), sweep("propagation", "GFS", "running")];
  const chips = serviceChips({ service: "running", sweeps, gaps: [], alerts: [] }, null, "propagation");
  deepEqual(chips.map(({ text }) => text), ["ICON-EU 06Z run complete", "Updating GFS 06Z run: 0 of 1 hour"]);
});

const COARSE = { model: "gfs", validAt: at("13:00"), stepAt: at("12:00"), referenceTime: at("00:00"), imageBounds: [160, -50, 190, -10] };
const FINE = { model: "fine", validAt: at("13:00"), referenceTime: at("06:00"), imageBounds: [172, -42, 179, -34], beneath: [COARSE] };
const MODELS = [
  { slug: "fine", label: "Fine", levels: "native", cellKm: 2.2, caveat: null },
  { slug: "gfs", label: "GFS", levels: "pressure", cellKm: 27.8, caveat: "thinDucts" },
];

test("a model is overdue by its own timetable, and one on pressure levels says what it misses", () => {
  const [fine, coarse] = [FINE, COARSE].map((it) => described({ models: MODELS, hours: [FINE] }, it, ms("13:20")));
  equal(withPlainSpaces(fine.overdue), "Fine is overdue: its newest run here is 7 h old.");
  equal(withPlainSpaces(coarse.facts), "28 km · 00Z run, 13 h old · step of 12:00 UTC");
  deepEqual([coarse.overdue, fine.caveat], [null, null]);
  match(coarse.caveat, /^GFS .* thin ducts/);
  // A newer run's hours count for the model, even while an older run fills this one.
  const renewed = { models: MODELS, hours: [FINE, { ...FINE, referenceTime: at("12:00") }] };
  equal(described(renewed, FINE, ms("13:20")).overdue, null);
});

test("the operator's own files are each described by their own cells, levels and age", () => {
  const own = { slug: "local", label: "The local model" };
  const models = [{ ...own, levels: "native", cellKm: 2.2 }, { ...own, levels: "pressure", cellKm: 278, caveat: "thinDucts" }];
  const layer = { model: "local", levels: "pressure", cellKm: 27.8, referenceTime: at("00:00") };
  const { name, facts, caveat } = described({ models, hours: [layer] }, layer, ms("13:00"));
  equal(withPlainSpaces(facts), "28 km · 00Z run, 13 h old");
  deepEqual([name, caveat], ["Das lokale Modell", "Das lokale Modell is read on pressure levels, which are too far apart to show thin ducts."]);
  deepEqual([clock.ageLabel(-240), clock.timelineLabel(-240), clock.timelineLabel(140)], ["10d ago", "−10d", "+140h"]);
});

test("the finest model in view is found on either side of the date line", () => {
  const views = [[174, -40, 176, -38], [-186, -40, -184, -38], [-176, -22, -174, -20], [0, -40, 10, -30]];
  deepEqual(views.map((box) => finestIn(FINE, box)?.model), ["fine", "fine", "gfs", undefined]);
  deepEqual([-175, -165].map((lon) => hasPlace({ hours: [FINE] }, { lat: -21, lon })), [true, false]);
});

test("a manifest of the first release opens on its last hour's area, and names its model", () => {
  const old = { hours: [{ ...COARSE, model: "hrrr-native", levels: "native" }] };
  deepEqual([openingArea(old), openingArea({ ...old, area: [1, 2, 3, 4] })], [COARSE.imageBounds, [1, 2, 3, 4]]);
  equal(described(old, old.hours[0], ms("13:00")).name, "HRRR");
  match(described(old, { ...old.hours[0], levels: "pressure" }, ms("13:00")).caveat, /^HRRR .* thin ducts/);
});

test("a link's time inside a long step is that step, and a day's button keeps the time of day", () => {
  open("clock=utc");
  const steps = ["09:00", "12:00", "15:00"].map((time) => ({ validAt: at(time), stepHours: 3 }));
  Object.assign(state, { atMs: ms("14:00"), lostMs: null });
  takeManifest({ hours: steps, bands: [{ name: "10G" }] }, settleBand);
  deepEqual([state.atMs, state.lostMs], [ms("12:00"), null]);
  equal(clock.sameTimeAmong(steps, Date.parse("2026-08-10T16:00Z")), steps[2]);
});

test("a path's bars are named by the hour, and over six days by the day", () => {
  open("clock=utc");
  const columns = (count) => Array.from({ length: count }, (_, n) => [ms("21:00") + 3 * n * 3_600_000]);
  deepEqual([...tickLabels(columns(5), 2).values()], ["21", "03", "09"]);
  deepEqual([...tickLabels(columns(49), 5).values()], ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue"]);
});

/** By WCAG 2, of a colour like #5f6b85 or #fff. */
function luminance(colour) {
  const digits = colour.length === 4 ? colour.replace(/\w/g, "$&$&") : colour;
  const [red, green, blue] = digits.match(/\w\w/g).map((it) => parseInt(it, 16) / 255)
    .map((it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

test("every shade of the legend has its own dark colour, and a score can be read on both", () => {
  const legend = fromPython.scoreLegend;
  const backgrounds = new Set();
  for (const theme of ["light", "dark"]) {
    open(`theme=${theme}`);
    for (const { lowest, colour } of legend) {
      const { background, color } = scoreStyle(legend, lowest);
      equal(background === colour, theme === "light");
      const [low, high] = [background, color].map(luminance).sort((a, b) => a - b);
      ok((high + 0.05) / (low + 0.05) >= 4.5, `${color} on ${background}`);
      backgrounds.add(background);
    }
  }
  equal(backgrounds.size, 2 * legend.length);
  deepEqual(scoreStyle(legend, null), {});
});

test("a dark picture is the very file that Pillow writes with the dark colour", () => {
  const [light, dark] = fromPython.pictures.map((it) => new Uint8Array(Buffer.from(it, "base64")));
  open("theme=dark");
  deepEqual(recolouredPng(light.buffer, themed), dark);
});

test("a margin near zero shows its side, and an hour is past when it has ended", () => {
  deepEqual([12.4, 0.3, -0.3, -7].map(signed), ["+12", "+0.3", "−0.3", "−7"]);
  setClock(at("14:00"));
  deepEqual(HOURS.map(isPast), [true, true, false, false]);
});

test("a path's step of three hours lasts that long, and only a missing step leaves a gap", () => {
  const steps = ["09:00", "12:00", "18:00"].map((time) => ({ validAt: at(time), stepHours: 3 }));
  setClock(at("14:00"));
  deepEqual(steps.map(isPast), [true, false, false]);
  const columns = (hours) => withGaps(hours).map(([instant, hour]) => [instant, Boolean(hour)]);
  deepEqual(columns(steps), [[ms("09:00"), true], [ms("12:00"), true], [ms("15:00"), false], [ms("18:00"), true]]);
  deepEqual(columns(HOURS).map(([, isThere]) => isThere), [true, true, true, false, false, true]);
});

test("a log's band is named with its unit", () => {
  const names = ["144", "1.2G", "LIGHT"].map((band) => withPlainSpaces(bandName(band)));
  deepEqual(names, ["144 MHz", "1.2 GHz", "Light"]);
});
