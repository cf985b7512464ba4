// The board's and the launch page's days, runs, links and words.

import { deepEqual, equal } from "node:assert/strict";
import { test } from "node:test";

import { load, open, setClock, withPlainSpaces } from "./support.js";

const { chosenRows } = await load("board/cards.js");
const { chosenHour, ownSinkMps } = await load("launch/link.js");
const { chartAddress, ownCraft } = await load("soaring/api.js");
const { chosenDay, freshness, isPast } = await load("soaring/days.js");
const { launchFacts, timeLike, windowText, windText } = await load("soaring/wording.js");

const NEW_ZEALAND = { days: ["2026-01-14", "2026-01-15", "2026-01-16"], utcOffsetMinutes: 780 };
const at = (time) => `2026-07-15T${time}:00+02:00`;

test("a page opens on the launch's today, and on tomorrow from 19:00 there", () => {
  open();
  for (const [now, day] of [
    ["2026-01-14T11:00Z", "2026-01-15"],
    ["2026-01-15T05:59Z", "2026-01-15"],
    ["2026-01-15T06:00Z", "2026-01-16"],
    ["2026-02-01T00:00Z", "2026-01-16"],
  ]) {
    setClock(now);
    equal(chosenDay(NEW_ZEALAND), day, now);
  }
});

test("a day has passed at the launch's midnight", () => {
  setClock("2026-01-14T10:59Z");
  equal(isPast(NEW_ZEALAND, "2026-01-14"), false);
  setClock("2026-01-14T11:00Z");
  equal(isPast(NEW_ZEALAND, "2026-01-14"), true);
});

test("a link's day is a word or a real date", () => {
  setClock("2026-01-15T07:00Z");
  const days = ["today", "tomorrow", "2025-03-01", "2026-02-30", "friday"].map((asked) => {
    open(`day=${asked}`);
    return chosenDay(NEW_ZEALAND);
  });
  deepEqual(days, ["2026-01-15", "2026-01-16", "2025-03-01", "2026-01-16", "2026-01-16"]);
});

test("a run turns late and then stale by the device's clock", () => {
  const run = { delayedAt: "2026-07-15T12:00Z", staleAt: "2026-07-15T18:00Z" };
  const states = ["11:59", "12:01", "18:01"].map((time) => {
    setClock(`2026-07-15T${time}Z`);
    return freshness(run);
  });
  deepEqual(states, ["current", "late", "stale"]);
});

test("the chosen hour is the nearest to the link's, else the one with the highest lift", () => {
  const tops = { "08:00": null, "11:00": 2400, "14:00": 1900, "23:00": null };
  const hours = Object.entries(tops).map(([time, topM]) => ({ at: at(time), topM }));
  for (const [query, time] of [
    ["", "11:00"],
    ["hour=25", "11:00"],
    ["hour=7", "08:00"],
    ["hour=12:45", "14:00"],
    ["hour=0", "23:00"],
    ["hour=12&clock=utc", "14:00"],
  ]) {
    open(query);
    equal(chosenHour(hours).at, at(time), query);
  }
});

test("the link's sink beats the device's, and a link with only a craft means the craft's", () => {
  const sinks = ["", "sink=0.9", "craft=sailplane", "sink=x", "sink=0", "sink=11"].map((query) => {
    open(query, { sink: 1.5 });
    return ownSinkMps();
  });
  deepEqual(sinks, [1.5, 0.9, null, null, null, null]);
});

test("the craft is the link's, else the device's, and the club's own is not named", () => {
  const crafts = ["", "craft=sailplane", "craft=paraglider", "craft=constructor"].map((query) => {
    open(query, { craft: "hang-glider" });
    return ownCraft({ craft: "paraglider" });
  });
  deepEqual(crafts, ["hang-glider", "sailplane", null, "hang-glider"]);
});

test("a chart's address has the reader's choices, and a slug cannot leave its place", () => {
  open("units=imperial");
  equal(
    chartAddress("../a", "gfs", "today", { sink: 1.2, craft: null }),
    "https://club.example/forecast/charts/..%2Fa/gfs/today.svg?units=imperial&sink=1.2&lang=en",
  );
});

test("thermal windows are written out, and none is not the same as not known", () => {
  const span = (start, end) => ({ start: at(start), end: at(end) });
  open();
  equal(windowText({ windows: [span("11:00", "16:00")] }), "11:00–16:00");
  equal(windowText({ windows: [span("10:00", "10:00"), span("13:30", "15:00")] }), "10, 13:30–15");
  equal(windowText({ windows: [], hasThermals: false }), "None");
  equal(windowText({ windows: [], hasThermals: null }), "Not known");
  equal(timeLike(at("07:00"), Date.parse("2026-07-15T22:00Z")), "00:00");
});

test("wind and a launch's limits are written in the reader's units", () => {
  open();
  const winds = [windText(5, 270), windText(5, null), windText(null, 270)];
  deepEqual(winds.map(withPlainSpaces), ["W 18 km/h", "18 km/h", "–"]);
  const launch = { heightM: 1100, windSectors: [[225, 315]], maxWindMps: 5, maxGustMps: 10 };
  equal(withPlainSpaces(launchFacts(launch)), "1,100 m · SW–NW, to 18 km/h, gusts 36");
});

test("the board ranks undoubted good hours first, and finds a name however it is typed", () => {
  const row = (name, outline, secondOpinions = []) => ({
    launch: { name, slug: "x" },
    outline,
    secondOpinions,
  });
  const rows = [
    row("Unread", null),
    row("Windy", { goodHours: 0, topM: 3000, windMps: 12 }),
    row("L’Ouvèze", { goodHours: 5, topM: 2000, windMps: 0 }, ["storms in RDPS"]),
    row("Hügel", { goodHours: 2, topM: 1500, windMps: 3 }),
  ];
  for (const [query, names] of [
    ["", "Hügel L’Ouvèze Unread Windy"],
    ["sort=top", "Windy L’Ouvèze Hügel Unread"],
    ["sort=wind", "L’Ouvèze Hügel Windy Unread"],
    ["good=1&sort=listed", "L’Ouvèze Hügel"],
    ["q=l'ouveze", "L’Ouvèze"],
    ["q=HUG", "Hügel"],
  ]) {
    open(query);
    equal(chosenRows(rows).map(({ launch }) => launch.name).join(" "), names, query);
  }
});
