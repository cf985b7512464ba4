// Units, times, links, preferences, axes and fetching. The device's clock is Chicago's.

import { deepEqual, equal, ok, rejects } from "node:assert/strict";
import { test } from "node:test";

import { fromPython, load, open, setClock, withPlainSpaces } from "./support.js";

const format = await load("shared/format.js");
const { address, setView, viewValue } = await load("shared/links.js");
const { fetchJson, latestOnly, loadInto } = await load("shared/loading.js");
const { linkPreferences, preference } = await load("shared/preferences.js");
const { polyline, tickText, ticks } = await load("shared/scales.js");

test("a page writes every quantity as the chart and the command do, halves too", () => {
  for (const [system, quantity, value, text] of fromPython.quantities) {
    open(`units=${system}`);
    equal(format.units()[quantity].text(value), text, `${quantity} of ${value}`);
  }
});

test("feet, miles and degrees Fahrenheit follow their definitions", () => {
  open("units=imperial");
  const { height, altitude, distance, temperature } = format.units();
  const texts = [height.text(304.8), altitude.text(2400), distance.text(160.9344), temperature.text(-40)];
  deepEqual(texts.map(withPlainSpaces), ["1,000 ft", "7,870 ft", "100 mi", "−40 °F"]);
  equal(temperature.toSi(212), 100);
});

test("an altitude is rounded to tens, with halves going up", () => {
  open();
  deepEqual([2344, 2345].map(format.units().altitude.digits), ["2,340", "2,350"]);
});

test("an absent value is a dash, and zero has no sign", () => {
  open();
  deepEqual([null, undefined, NaN].map(format.units().wind.text), ["–", "–", "–"]);
  equal(format.number(-0.04, 1), "0.0");
});

test("a page names every whole degree of the compass as the command does", () => {
  deepEqual(fromPython.compass.map((_, deg) => format.compass(deg)), fromPython.compass);
});

test("a time is on the launch's clock or the device's, unless UTC is chosen", () => {
  const at = "2026-07-15T01:30:00+05:45";
  open();
  deepEqual([format.siteTime(at), format.deviceTime(at)], ["01:30", "14:45"]);
  open("clock=utc");
  deepEqual([format.siteTime(at), format.deviceTime(at)], ["19:45", "19:45"]);
});

test("a day keeps its name on a device to the west of UTC", () => {
  open();
  equal(format.dayName("2026-01-01"), "Thu 1 Jan");
});

test("an age is rounded down, and a fast server's time is just now", () => {
  setClock("2026-07-15T12:00Z");
  const instants = ["15T12:05", "15T11:01", "15T11:00", "13T12:01", "13T12:00"];
  const ages = instants.map((it) => withPlainSpaces(format.ago(`2026-07-${it}Z`)));
  deepEqual(ages, ["just now", "59 min ago", "1 h ago", "47 h ago", "2 days ago"]);
});

test("an address keeps to the site's folder, and has no empty parameters", () => {
  const url = address("api/path.json", { from: "a&b", to: "", band: null, power: 0 });
  equal(url, "https://club.example/forecast/api/path.json?from=a%26b&power=0");
});

test("a change of view leaves the rest of the link alone", () => {
  open("day=today&hour=13&model=gfs");
  setView({ hour: null, model: "", q: "Hügel #1" });
  equal(location.search, "?day=today&q=H%C3%BCgel+%231");
  equal(viewValue("q"), "Hügel #1");
});

test("the link's preference beats the device's, and a spoilt one is passed over", () => {
  open("units=metric&clock=martian", { units: "imperial", clock: "utc", theme: 7 });
  deepEqual(["units", "clock", "theme"].map(preference), ["metric", "utc", "auto"]);
});

test("a link gains the remembered units, but not the theme", () => {
  open("", { units: "imperial", theme: "dark" });
  linkPreferences();
  equal(location.search, "?units=imperial");
});

test("an axis has round values in the unit that is shown", () => {
  open("units=imperial");
  const found = ticks([0, 1000], 4, format.units().height);
  deepEqual(found.map(([, feet]) => feet), [0, 1000, 2000, 3000]);
  ok(Math.abs(found[1][0] - 304.8) < 1e-9);
  deepEqual(ticks([0, 0.35], 4).map(([, shown]) => shown), [0, 0.1, 0.2, 0.3]);
  deepEqual(ticks([0, 0.16], 5).map(([, shown]) => tickText(shown)), ["0", "0.05", "0.1", "0.15"]);
  equal(tickText(3000), "3,000");
});

test("a line is not drawn across a gap", () => {
  equal(polyline([[0, 0], [1, 1], null, [3, 3]]).replace(/[^ML]/g, ""), "MLM");
});

test("a refusal gives its parameter and reason, and only a fault may pass", async () => {
  const answer = (body, status) => (globalThis.fetch = async () => new Response(body, { status }));
  answer(JSON.stringify(fromPython.refusal), 400);
  await rejects(fetchJson("x"), { parameter: "to", reason: "too far: 1,200 km", mayPass: false });
  answer("<h1>Bad gateway</h1>", 502);
  await rejects(fetchJson("x"), { message: /error 502/, mayPass: true });
  answer("<h1>Hotel Wi-Fi</h1>", 200);
  await rejects(fetchJson("x"), { message: /sign in/, mayPass: true });
});

test("a slow answer never replaces a later one", async () => {
  const [run, used] = [latestOnly(), []];
  const slow = run(new Promise((done) => setTimeout(done, 0, "old")), (it) => used.push(it));
  await Promise.all([slow, run(Promise.resolve("new"), (it) => used.push(it))]);
  deepEqual(used, ["new"]);
});

test("a part of a page keeps the answer that it asked for last", async () => {
  document.createElement = () => ({ setAttribute() {}, append() {} });
  const part = { replaceChildren: (...children) => (part.children = children) };
  const slow = new Promise((done) => setTimeout(done, 0, "old"));
  for (const answer of [slow, "new"]) loadInto(part, "it", () => answer, String);
  await slow;
  deepEqual(part.children, ["new"]);
});
