// Addresses of the soaring API and pages, and the craft that they carry.
// A static export has each choice in a file's name, in place of a query string.

import { h } from "../shared/dom.js";
import { language, tr, trParts } from "../shared/language.js";
import { address, hasServer, setView, viewValue } from "../shared/links.js";
import { linkedPreferences, preference, recall, remember } from "../shared/preferences.js";

const fileLanguage = language === "en" ? null : language;
const exported = (...parts) => address(parts.filter(Boolean).join("."));

/** The address of a document that has words, and no choices. */
const worded = (path) => exported(path, !hasServer && fileLanguage, "json");

const pathOf = (parts) => parts.map(encodeURIComponent).join("/");
const otherUnits = () => (preference("units") === "imperial" ? "imperial" : null);
const otherClock = () => (preference("clock") === "utc" ? "utc" : null);

function resource(parts, extension, extras = {}, { hasClock = true } = {}) {
  const [path, units, clock] = [pathOf(parts), otherUnits(), hasClock ? otherClock() : null];
  if (hasServer) return address(`${path}.${extension}`, { units, clock, ...extras });
  return exported(path, units, clock, extras.craft, fileLanguage, extension);
}

/** The address of the reader's variant in an export's bundle. Charts have a bundle for each system of units. */
function bundled(parts, { craft }, unitsInName) {
  const choices = Object.entries({ craft, units: otherUnits(), clock: otherClock() }).filter(([, it]) => it);
  return `${exported(pathOf(parts), unitsInName, "bundle.json")}#${new URLSearchParams(choices)}`;
}

export const boardIndexAddress = () => worded("api/board");
export const boardAddress = (day, craft) => resource(["api", "board", day], "json", { craft });
export const launchIndexAddress = (slug) => worded(`api/launches/${encodeURIComponent(slug)}`);
export const launchDayAddress = (slug, day, extras) =>
  hasServer
    ? resource(["api", "launches", slug, day], "json", extras)
    : bundled(["api", "launches", slug, day], extras);
export const runsAddress = (slug, model, day, { sink, craft }) =>
  hasServer
    ? address(`api/runs/${slug}/${model}/${day}.json`, { sink, craft })
    : exported(`api/runs/${slug}/${model}/${day}`, craft, "json");
/** Without a slug, it is the address of each day's greatest distance at any launch. */
export function distancesAddress(slug, { sink, craft }) {
  const path = slug ? `api/distances/${encodeURIComponent(slug)}` : "api/distances";
  if (hasServer) return address(`${path}.json`, { sink, craft });
  return exported(path, craft, "json");
}
/** The address of the chart that a page shows. */
export const chartAddress = (slug, model, day, extras) =>
  hasServer
    ? embeddedAddress(slug, model, day, extras)
    : bundled(["charts", slug, model, day], extras, otherUnits());
/** The address of a whole chart. It names the language, as other pages link to it. */
export const embeddedAddress = (slug, model, day, extras) =>
  resource(["charts", slug, model, day], "svg", { ...extras, lang: language });
/** An export has a date's whole chart only in English, for the club's craft. */
export const datedExportAddress = (slug, model, day) =>
  exported(pathOf(["charts", slug, model, day]), otherUnits(), otherClock(), "svg");
export const pointAddress = (place, model, day) =>
  resource(["api", "thermals", place, model, day], "json");
export const flightsAddress = (parts) =>
  resource(["api", "flights", ...parts], "json", {}, { hasClock: false });
export const flownChartAddress = (slug, model, day, extras) =>
  resource(["api", "flights", "launches", slug, model, day], "svg", extras);
export const guideAddress = () => worded("api/guide");
export const lessonAddress = (id, width) =>
  resource(["api", "guide", id], "svg", { width }, { hasClock: false });

/** Links to the calendar and the feed of a launch's good hours, or without one, of the club's. */
export function subscriptions(slug, calendar) {
  const path = slug ? `good-hours/${encodeURIComponent(slug)}` : "good-hours";
  const query = { units: otherUnits(), craft: ownCraft(calendar), lang: language };
  const link = (form) => (hasServer ? address(`${path}.${form}`, query) : exported(path, fileLanguage, form));
  const links = {
    // A downloaded calendar would keep its promises after the forecast has changed.
    your_calendar: h("a", { href: link("ics").replace(/^https?:/, "webcal:") }, tr("your calendar")),
    a_feed_reader: h("a", { href: link("atom") }, tr("a feed reader")),
  };
  return h("p", { class: "subscriptions" }, trParts("Follow the good hours in {your_calendar} or {a_feed_reader}.", links));
}

const linked = () => ({ craft: craftToPassOn(), ...linkedPreferences() });

export const launchPage = (slug, day) => address("launch/", { launch: slug, day, ...linked() });
export const mapPage = ({ latitude, longitude }, day) =>
  address("thermals/", { at: `${latitude},${longitude}`, day, ...linkedPreferences() });
export const boardPage = (day, tools) => address("./", { day, ...tools, ...linked() });

// What the pilot flies: from the link if it says, else as last chosen here, else the club's.

const CRAFTS = { paraglider: tr("Paraglider"), "hang-glider": tr("Hang glider"), sailplane: tr("Sailplane") };
let clubCraft;

const isKnown = (craft) => Object.hasOwn(CRAFTS, craft);
const deviceCraft = (calendar) => [recall("craft")].find(isKnown) ?? calendar.craft;
const chosenCraft = (calendar) => [viewValue("craft")].find(isKnown) ?? deviceCraft(calendar);

/** Puts the craft in the link, even the club's own: the next device may remember another. */
export function linkCraft(calendar) {
  clubCraft = calendar.craft;
  setView({ craft: chosenCraft(calendar) });
}

/** Returns the craft for links to other pages, or null if they would choose it (and its sink). */
function craftToPassOn() {
  return viewValue("craft") === deviceCraft({ craft: clubCraft }) ? null : viewValue("craft");
}

/** Returns the chosen craft, or null for the club's own, which addresses do not name. */
export function ownCraft(calendar) {
  const craft = chosenCraft(calendar);
  return craft === calendar.craft ? null : craft;
}

export function craftPicker(calendar, changed) {
  const onchange = ({ target }) => {
    remember("craft", target.value);
    remember("sink", null);
    setView({ craft: target.value, sink: null });
    changed();
  };
  const option = ([value, name]) =>
    h("option", { value, selected: value === chosenCraft(calendar) }, name);
  return h(
    "select",
    { class: "field craft", "aria-label": tr("Craft"), "data-key": "craft", onchange },
    Object.entries(CRAFTS).map(option),
  );
}
