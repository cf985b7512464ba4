// Coverage from the reader's station: loading it hour by hour, and putting it into words.

import { layersOf, validMs } from "../map/hours.js";
import { bearingText, course, placeAt, placeToward } from "../map/places.js";
import { setDrawer } from "../map/drawer.js";
import { choosePoint, hours, notify, onChange, shown, state, update, whenNew } from "../map/state.js";
import { reveal } from "../map/viewpoint.js";
import { byId, h, refill, table } from "../shared/dom.js";
import { capitalised, decibels, units } from "../shared/format.js";
import { clauses, tr, trc, trParts, withOwnMarks } from "../shared/language.js";
import { address, hasServer, setView, viewValue, viewValues } from "../shared/links.js";
import { FetchError, fetchJson } from "../shared/loading.js";
import { BY_MECHANISM } from "../shared/mechanisms.js";
import { linkedPreferences } from "../shared/preferences.js";
import { shownBand } from "./state.js";

const HOURS_AHEAD = 24;
const [POLL_MS, BUSY_MS, MOST_BUSY_TRIES] = [300, 4000, 5];
const SQUARES_LISTED = 12;
/** The path page's own parameters, which a link may carry too. */
const EQUIPMENT = ["heights", "gains", "power", "feedLoss", "noiseFigure", "noise", "mode", "polarisation"];

Object.assign(state, {
  /** The document for standard air. */
  coverage: null,
  /** The shown hour's margins, once they have come. Null if the forecast does not reach. */
  coverageHour: undefined,
  coverageChoices: viewValues(["range", ...EQUIPMENT]),
});

const hasCoverage = () => hasServer && Boolean(state.manifest) && state.layers.includes("coverage");

/** The margins on the map: the hour's, or standard air's until those come. */
export const shownMargins = () => state.coverageHour ?? state.coverage?.standard;

export const stationOf = ({ latitude, longitude, locator }) => ({ lat: latitude, lon: longitude, locator });

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const airOf = (hour) => [hour.validAt, ...layersOf(hour).map((layer) => (layer.radar ?? layer).folder)].join();

/** One place, band and equipment. It asks for one thing at a time, the shown hour first. */
class Loading {
  standard = null;
  failure = null;
  waiting = null;
  #hours = new Map();
  #isRunning = false;

  constructor(query) {
    this.query = query;
  }

  marginsOf = (hour) => hour && this.#hours.get(airOf(hour));

  /** The shown hour, and then the next ones, so that playing finds them ready. */
  get wanted() {
    return hours().filter((hour) => validMs(hour) >= state.atMs).slice(0, HOURS_AHEAD);
  }

  get lacking() {
    return this.wanted.filter((hour) => this.marginsOf(hour) === undefined);
  }

  async run() {
    if (this.#isRunning || this.failure || (this.standard && !this.lacking.length)) return;
    this.#isRunning = true;
    try {
      this.standard ??= await this.#ask("api/coverage.json");
      while (this === loading && this.lacking.length) {
        update();
        const [hour] = this.lacking;
        const missed = (error) => (error.status === 404 ? null : Promise.reject(error));
        this.#hours.set(airOf(hour), await this.#ask("api/coverage/hour.json", hour).catch(missed));
        this.#forgetOldRuns();
      }
    } catch (error) {
      if (!(error instanceof FetchError)) throw error;
      this.failure = error;
    }
    this.#isRunning = false;
    if (this === loading) update();
  }

  async #ask(route, { validAt } = {}) {
    for (let refusals = 0; this === loading; ) {
      try {
        const answer = await fetchJson(address(route, { ...this.query, validAt }));
        this.waiting = answer.doing ? answer : null;
        if (!this.waiting) return answer;
        update();
        await pause(POLL_MS);
      } catch (error) {
        if (error.status !== 429 || error.parameter || ++refusals > MOST_BUSY_TRIES) throw error;
        this.waiting = { doing: tr("The server is busy") };
        update();
        await pause(BUSY_MS);
      }
    }
    return null;
  }

  #forgetOldRuns() {
    const listed = new Set(hours().map(airOf));
    for (const air of this.#hours.keys()) if (!listed.has(air)) this.#hours.delete(air);
  }
}

let loading = null;

function retry() {
  if (loading) loading.failure = null;
  update();
}

/** What stands between the reader and this hour's coverage, as `notify` takes it. */
function hindrance() {
  const { failure, standard, waiting } = loading;
  if (failure && !state.home && [401, 404].includes(failure.status)) {
    const ask = () => (setDrawer(true), byId("home").focus());
    return [tr("Coverage needs your locator."), { action: [trc("the locator", "Set it"), ask] }];
  }
  if (failure) return [`${tr("Could not work out the coverage.")} ${failure.message}`, { tone: "bad", action: [tr("Try again"), retry] }];
  if (!standard && waiting?.total) return [tr("Fetching the ground: {done} of {total} tiles…", waiting)];
  if (!standard) return [`${waiting?.doing ?? tr("Working out the coverage")}…`];
  if (!shown().hour) return [tr("There is no forecast, so this is standard air.")];
  if (state.coverageHour === undefined) return [tr("Standard air, while this hour is worked out…")];
  if (state.coverageHour === null) return [tr("This hour’s forecast does not cover {locator}, so this is standard air.", standard)];
  return [null];
}

function openingItem({ fromDeg, toDeg, reachKm, gainDb, mechanism }) {
  const { bearingsDeg } = state.coverage;
  const isRound = fromDeg === 0 && toDeg === bearingsDeg.at(-1);
  const sector = isRound ? tr("All round") : [...new Set([fromDeg, toDeg])].map(bearingText).join("–");
  const values = { bearings: h("strong", {}, sector), distance: units().distance.text(reachKm), gain: decibels(gainDb), byMechanism: BY_MECHANISM[mechanism] };
  return h("li", {}, trParts("{bearings} to {distance}, {gain} {byMechanism}", values));
}

function squareTable(map, squares) {
  const row = ({ name, bearingDeg, rangeKm, marginDb }) => {
    const onclick = () => {
      const place = placeAt(...placeToward(stationOf(state.coverage), bearingDeg, rangeKm));
      setDrawer(false);
      choosePoint(place);
      reveal(map, place);
    };
    const button = h("button", { type: "button", "data-key": name, onclick }, name);
    return [button, bearingText(bearingDeg), units().distance.text(rangeKm), decibels(marginDb)];
  };
  const ranked = squares.toSorted((a, b) => b.marginDb - a.marginDb);
  const weaker = ranked.splice(SQUARES_LISTED).map(({ name }) => name);
  return [
    table({ class: "table" }, [trc("grid square", "New"), tr("Bearing"), trc("distance", "Range"), tr("Margin")], ranked.map(row)),
    weaker.length > 0 && h("p", { class: "muted" }, tr("And more weakly: {squares}", { squares: weaker.sort().join(" ") })),
  ];
}

function hourSummary(map, { openings, newSquares, squares, knownShare, ductsKnown, rainKnown }) {
  const cautions = [
    knownShare < 1 && tr("{percent}\u00a0% of the places have figures; the rest are hatched.", { percent: Math.floor(100 * knownShare) }),
    !ductsKnown && tr("Some of this air is from pressure levels, so no duct is counted there."),
    !rainKnown && tr("Rain is unknown in places, and left out there."),
  ].filter(Boolean);
  return [
    h("p", {}, tr("Squares in reach: {now}, and {usually} in standard air.", { now: squares.length, usually: state.coverage.standard.squares.length })),
    openings.length ? h("ul", { class: "openings" }, openings.slice(0, 5).map(openingItem)) : h("p", {}, tr("No opening this hour.")),
    newSquares.length > 0 && squareTable(map, newSquares),
    cautions.length > 0 && h("p", { class: "muted" }, cautions.join(" ")),
  ];
}

function assumptions({ locator, here, there, mode, groundM, notes, sources, credits, syntheticGround }) {
  const { height } = units();
  const end = ({ powerW, gainDbi, antennaM }) =>
    `${withOwnMarks(`${powerW}`)} W, ${withOwnMarks(`${gainDbi}`)} dBi, ${tr("{height} up", { height: height.text(antennaM) })}`;
  const named = tr("Ground: {sources}", { sources: sources.map((source) => tr(source)).join(", ") });
  const ground = sources.length > 0 && `${clauses([named, ...credits])}.`;
  const values = { locator, height: height.text(groundM), equipment: end(here), otherEquipment: end(there) };
  return [
    h("p", { class: "muted" }, tr("From {locator}, at {height}: {equipment}. The other station: {otherEquipment}.", values), ` ${mode}.`),
    syntheticGround && h("p", { class: "muted" }, tr("The hills are made up.")),
    h("p", { class: "muted small-print" }, [...notes, tr("Not tested against real signals. Rain scatter is left out."), ground].filter(Boolean).join(" ")),
  ];
}

/** Returns the radial and the range that are nearest to a place, unless it is beyond the last. */
function cellAt(place) {
  const { bearingsDeg, rangesKm } = state.coverage;
  const way = course(stationOf(state.coverage), place);
  const range = Math.max(0, Math.round(way.rangeKm / rangesKm[0]) - 1);
  const radial = Math.round(way.bearingDeg / bearingsDeg[1]) % bearingsDeg.length;
  return { ...way, radial, range: range < rangesKm.length ? range : null };
}

/** The part of a tapped place's panel that is about the way to it. */
function pointSummary() {
  const { coverage, point, coverageHour } = state;
  const { radial, range, bearingDeg, rangeKm } = cellAt(point);
  const [marginDb, usualDb] = [shownMargins(), coverage.standard].map((it) => it.marginDb[radial][range] ?? null);
  const byMechanism = BY_MECHANISM[coverage.mechanismLetters[shownMargins().mechanisms[radial][range]]];
  const lack = range === null ? tr("Beyond the coverage’s range") : tr("No figure: the ground or the air is unknown");
  const how = coverageHour
    ? tr("{byMechanism}; {margin} in standard air.", { byMechanism, margin: decibels(usualDb) })
    : tr("{byMechanism}, in standard air.", { byMechanism });
  const way = { place: point.locator, bearing: bearingText(bearingDeg), distance: units().distance.text(rangeKm), station: coverage.locator };
  const from = coverage.isOwn || !state.home ? `${coverage.latitude},${coverage.longitude}` : state.home.text;
  const { range: _, ...equipment } = state.coverageChoices;
  const href = address("path/", { from, to: point.text, band: state.band, ...equipment, mode: coverage.mode, ...linkedPreferences() });
  return [
    h("strong", {}, marginDb === null ? lack : tr("Margin {margin} on {band}, in {mode}", { margin: decibels(marginDb), band: shownBand().label, mode: coverage.mode })),
    marginDb !== null && h("p", {}, capitalised(how)),
    h("p", {}, tr("{place} is at {bearing}, {distance} from {station}.", way)),
    h("a", { href }, tr("The path to this very spot")),
  ];
}

function startChoices() {
  const form = byId("coverage-choices");
  for (const field of form.elements) {
    const value = viewValue(field.name) ?? "";
    if (field.options && ![...field.options].some((it) => it.value === value)) field.add(new Option(value, value));
    field.value = value;
  }
  // In a link, a lone comma parts the two heights. In this field, a slash does.
  const { heights } = form.elements;
  if (!/[;/]/.test(heights.value)) heights.value = heights.value.replace(",", "/");
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", () => {
    heights.value = heights.value.replace(/^(\s*\d+),(\d\d?\D*)$/, "$1.$2");
    const chosen = Object.fromEntries(new FormData(form));
    setView(chosen);
    update({ coverageChoices: { ...state.coverageChoices, ...chosen } });
  });
}

/** Returns a function that tries again after a failure. */
export function startCoverage(map) {
  byId("coverage-switch").hidden = !hasServer;
  startChoices();
  const restart = whenNew((query) => (loading = query ? new Loading(JSON.parse(query)) : null));
  const drawSummary = whenNew((coverage, hour) =>
    refill(byId("coverage-summary"), hour && hourSummary(map, hour), coverage && assumptions(coverage)),
  );
  const drawPoint = whenNew((coverage, point) => {
    byId("coverage-point").hidden = !(coverage && point);
    refill(byId("coverage-point"), coverage && point && pointSummary());
  });
  byId("details-body").before(h("section", { class: "coverage-point", id: "coverage-point", hidden: true }));

  onChange(() => {
    const query = { place: state.home?.text, band: state.band, ...state.coverageChoices };
    restart(hasCoverage() && JSON.stringify(query));
    loading?.run();
    state.coverage = loading?.standard ?? null;
    state.coverageHour = loading?.marginsOf(shown().hour);
    byId("coverage").hidden = !loading;
    notify("coverage", ...(loading ? hindrance() : [null]));
    const [total, left] = state.coverage && !loading.failure ? [loading.wanted.length, loading.lacking.length] : [0, 0];
    byId("coverage-progress").hidden = !left;
    byId("coverage-progress").firstElementChild.textContent = tr("Working out the hours: {done} of {total}", { done: total - left, total });
    Object.assign(byId("coverage-progress").lastElementChild, { max: total || 1, value: total - left });
    drawSummary(state.coverage, state.coverageHour, units());
    drawPoint(state.coverage, state.point, state.coverageHour, units());
  });
  // A refusal would only be repeated.
  return () => loading?.failure?.mayPass && retry();
}
