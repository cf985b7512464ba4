// Which run the soaring map shows for a day, and the hour that it opens on. The device is in Chicago.

import { deepEqual, equal } from "node:assert/strict";
import { test } from "node:test";

import { load, open, setClock } from "./support.js";

const { dayAndTimeText } = await load("map/hours.js");
const { localOffsetMinutes, setLocalZone } = await load("shared/format.js");
const { bestRun, openingHour, withHours } = await load("thermals/runs.js");

/** `days` has each day of July's covered share, and its hours in UTC. */
function run(model, referenceTime, days) {
  const listed = Object.entries(days).map(([day, [coveredShare, ...hours]]) => [`2026-07-${day}`, coveredShare, hours]);
  const hour = (day, at) => ({ validAt: `${day}T${`${at}`.padStart(2, "0")}:00:00Z`, day, images: {} });
  return {
    model,
    referenceTime: `2026-07-${referenceTime}:00Z`,
    days: listed.map(([day, coveredShare]) => ({ day, coveredShare, images: { distance: `${model} ${day}` } })),
    hours: listed.flatMap(([day, , hours]) => hours.map((at) => hour(day, at))),
  };
}

const FINE = run("fine", "15T09", { 15: [0.7, 10, 11, 12, 13, 14, 15, 16], 16: [0.2, 7, 8, 9] });
const COARSE = run("coarse", "15T00", { 15: [1, 9, 12, 15], 16: [1, 9, 12, 15], 17: [0.3, 9] });

test("a day comes from the finest run that reaches its end, unless that is a day older", () => {
  const { days, hours } = withHours({ runs: [FINE, COARSE] }, "best");
  deepEqual(days.map(({ model }) => model), ["fine", "coarse", "coarse"]);
  deepEqual(hours.map(({ stepHours }) => stepHours), [1, 1, 1, 1, 1, 1, 1, 3, 3, 3, 1]);
  equal(hours[7].images.distance, "coarse 2026-07-16");
  equal(bestRun([{ ...FINE, referenceTime: "2026-07-14T00:00Z" }, COARSE], "2026-07-15"), COARSE);
  deepEqual(withHours({ runs: [FINE, COARSE] }, "fine").days.map(({ model }) => model), ["fine", "fine"]);
});

test("the operator's own model is named in the reader's language", () => {
  equal(withHours({ runs: [{ ...FINE, label: "The local model" }] }).runs[0].label, "Das lokale Modell");
});

test("the map opens at 14:00 on its own clock, then on the present, and from 19:00 on tomorrow", () => {
  setLocalZone("Europe/Zurich");
  const { hours } = withHours({ runs: [FINE, COARSE] }, "best");
  const opened = (now, query) => {
    open(query);
    setClock(`2026-07-${now}Z`);
    return dayAndTimeText(openingHour(hours, Date.now()).validAt);
  };
  equal(opened("15T05:00"), "Wed 15 Jul, 14:00 CEST");
  equal(opened("15T14:10"), "Wed 15 Jul, 16:00 CEST");
  equal(opened("15T17:10"), "Thu 16 Jul, 14:00 CEST");
  equal(opened("15T05:00", "day=tomorrow&clock=utc"), "Thu 16 Jul, 12:00 UTC");
  equal(opened("25T05:00"), "Fri 17 Jul, 11:00 CEST");
  equal(opened("15T05:00", "day=2026-07-01"), "Wed 15 Jul, 12:00 CEST");
});

test("a zone's offset has its sign and its minutes, and one that is not known is UTC", () => {
  const offset = (zone) => (setLocalZone(zone), localOffsetMinutes(Date.parse("2026-07-15")));
  deepEqual(["Asia/Kathmandu", "America/St_Johns", "UTC", "Mars/Olympus"].map(offset), [345, -150, 0, 0]);
});
