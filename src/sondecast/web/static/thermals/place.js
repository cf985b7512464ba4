// The panel of a chosen place or launch: the map's values there, and its day as a launch's page has it.

import { compareModels } from "../launch/compare.js";
import { showHourly } from "../launch/hourly.js";
import { copyButton, launchLine } from "../launch/link.js";
import { numbers, reasonLists, summary } from "../launch/summary.js";
import { dayAndTimeText, nearestHour, stepHolding, validMs } from "../map/hours.js";
import { hasPlace } from "../map/models.js";
import { chooseHour, hours, loader, onChange, shown, state, whenNew } from "../map/state.js";
import { pause } from "../map/timeline.js";
import { reveal } from "../map/viewpoint.js";
import { byId, fill, h, innerWidthPx, refill } from "../shared/dom.js";
import { capitalised, compass, deviceTime, positionText, siteTime, units } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { address, hasServer, setView } from "../shared/links.js";
import { fetchJson, loadInto, showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { preference, theme } from "../shared/preferences.js";
import { chartAddress, distancesAddress, launchDayAddress, launchIndexAddress, launchPage, pointAddress } from "../soaring/api.js";
import { KINDS, kindOf } from "../soaring/pins.js";
import { widthFor } from "../soaring/windgram.js";
import { launchFacts } from "../soaring/wording.js";
import { craftParameter, launchesNear } from "./launches.js";
import { choose, chooseLaunch, placeOf, readersCraft, shownRun } from "./state.js";
import { readPictures, valueButtons } from "./values.js";

const NEAREST_LAUNCHES = 3;
const COPY_LINK = tr("Copy the link");
const SMOOTHED = tr("Real hills stand higher, and valleys lie lower.");
const NEAREST_LAND = tr("The model has water at this very place, so all this is for the land beside it.");

// Each way to learn of a place gives `{hours, distances}`, with its `launch` and `forecast` if it has them.

/** A launch's own climb and top of lift, to colour the timeline with. */
function launchHours(forecast) {
  const own = shownModel(forecast).hours;
  const withValues = (step) => {
    const hour = own.find(({ at }) => Date.parse(at) === validMs(step));
    return { ...step, values: { thermal_mps: hour?.thermalMps, top_m: hour?.topM }, hazards: [] };
  };
  return hours().map(withValues);
}

async function fetchLaunch(slug, day) {
  const index = await fetchJson(launchIndexAddress(slug));
  const pilot = { craft: craftParameter(index) };
  const asked = [distancesAddress(slug, pilot), index.days.includes(day) && launchDayAddress(slug, day, pilot)];
  const [{ days }, forecast] = await Promise.all(asked.map((url) => url && fetchJson(url)));
  const distances = days.map((it) => ({ day: it.day, km: it.returnKm, wholeDay: it.wholeDay }));
  return { launch: index.launch, pilot, forecast, hours: forecast ? launchHours(forecast) : [], distances };
}

async function fetchPoint(point, hour) {
  const { craft } = shownRun();
  const found = await fetchJson(pointAddress(point.text, hour.model, hour.day));
  const steps = hours().filter(({ day }) => day === hour.day);
  const withValues = (step) => ({ ...step, ...found.hours.find(({ validAt }) => validAt === step.validAt) });
  return { ...found, pilot: { craft }, hours: steps.map(withValues) };
}

function fetchPlace(point) {
  const { hour } = shown();
  if (point.slug) return fetchLaunch(point.slug, hour.day);
  return hasServer ? fetchPoint(point, hour) : readPictures(point, hour);
}

// The day, in the parts of a launch's page.

let goToHour = null;

const shownModel = ({ models }) => models.find(({ run }) => run.model === shown().hour.model) ?? models[0];
const hourOnChart = (model) => nearestHour(model.hours.map((hour) => ({ hour, validAt: hour.at })), state.atMs).hour;

function showOnMap({ at }) {
  const hour = stepHolding(hours(), Date.parse(at));
  pause();
  if (hour && hour !== shown().hour) chooseHour(hour);
}

function offerComparison({ launch, forecast, pilot }) {
  const [fold, holder] = [byId("compare-fold"), byId("compare")];
  function compared(day) {
    const onChoice = (compare) => {
      setView({ compare });
      refill(holder, compared(day));
    };
    return compareModels(day, launch, innerWidthPx(holder), onChoice);
  }
  // A point's other models are read only for those who ask.
  const ask = () => (state.point.slug ? forecast : fetchJson(launchDayAddress(launch.slug, forecast.day, pilot)));
  fold.hidden = (state.point.slug ? forecast.models : state.manifest.runs).length < 2;
  fold.ontoggle = () => fold.open && !fold.hidden && loadInto(holder, tr("the models"), ask, compared);
  fold.ontoggle();
}

function drawDay(place) {
  const { launch, cell, forecast, pilot } = place;
  const model = shownModel(forecast);
  const chart = chartAddress(launch.slug, model.run.model, forecast.day, { width: widthFor(byId("windgram")), ...pilot });
  const ground = tr("In {model}, the ground here is at {height}.", { model: model.run.label, height: units().height.text(model.outline.modelGroundM) });
  const [{ at }] = model.hours;
  const clock = siteTime(at) === deviceTime(at) ? "" : tr("This forecast is on its own clock ({zone}), not the map’s.", { zone: launch.timeZone });
  fill(byId("summary"), summary(model));
  byId("ground").textContent = [ground, cell?.choice === "land" ? NEAREST_LAND : SMOOTHED, clock].join(" ");
  fill(byId("numbers"), numbers(model));
  goToHour = showHourly(model, launch, chart, hourOnChart(model), showOnMap);
  fill(byId("reasons"), reasonLists(model));
  offerComparison(place);
  byId("whole-page").href = address(launchPage(launch.slug, forecast.day), { model: model.run.model, craft: readersCraft() });
}

// Around the day.

function nearbyLaunches(map, point) {
  const item = (row) => {
    const onclick = () => {
      chooseLaunch(row.launch);
      reveal(map, placeOf(row.launch));
      byId("details-title").focus({ preventScroll: true });
    };
    const way = `${units().distance.text(row.rangeKm)} ${compass(row.bearingDeg)} · ${KINDS[kindOf(row)]}`;
    const words = h("span", {}, h("b", {}, row.launch.name), h("small", {}, way));
    return h("button", { type: "button", onclick }, h("i", { class: `pin pin-${kindOf(row)}` }), words);
  };
  const rows = launchesNear(point).filter(({ launch }) => launch.slug !== point.slug);
  const title = hasServer || point.slug ? tr("Nearest launches") : tr("Nearest launches, which have windgrams");
  return rows.length > 0 && [h("h3", {}, title), rows.slice(0, NEAREST_LAUNCHES).map(item)];
}

/** A button for the next model that reaches the chosen place, if there is one. */
function otherModelButton() {
  const { runs } = state.manifest;
  const at = runs.indexOf(shownRun());
  const run = [...runs.slice(at + 1), ...runs.slice(0, at)].find((it) => hasPlace({ hours: [it] }, state.point));
  return run && h("button", { class: "button", type: "button", onclick: () => choose("model", run.model) }, tr("Try {model}", { model: run.label }));
}

/** Says why there is nothing to show, if that is so. */
function explainLack({ failure, retry }, isOutside) {
  const holder = fill(byId("place-state"));
  if (isOutside || failure?.status === 404) {
    const why = isOutside ? tr("This place is outside the map of {model}.", { model: shownRun().label }) : failure.reason ? `${capitalised(failure.reason)}.` : failure.message;
    showEmpty(holder, tr("No forecast here"), why);
    holder.firstElementChild.append((!state.point.slug && otherModelButton()) || "");
  } else if (failure) showFailure(holder, tr("this place"), failure, retry);
  else if (!state.conditions) showLoading(holder, tr("this place"));
  else if (!state.conditions.forecast && (hasServer || state.point.slug)) showEmpty(holder, tr("No windgram for this day"));
}

/** On a phone the panel opens low, and rises over the map for those who read on. */
function startSheet() {
  const [panel, body, button] = ["details", "details-body", "raise-details"].map(byId);
  const raise = (isRaised) => {
    panel.classList.toggle("is-raised", isRaised);
    button.setAttribute("aria-expanded", isRaised);
    if (!isRaised) body.scrollTop = 0;
  };
  body.append(byId("place"));
  byId("close-details").before(button);
  button.addEventListener("click", () => raise(!panel.classList.contains("is-raised")));
  body.addEventListener("scroll", () => body.scrollTop > 0 && raise(true));
  return raise;
}

/** Returns a function that tries again after a failure. */
export function startPlace(map) {
  const raise = startSheet();
  const link = h("input", { class: "field", readonly: true, "aria-label": tr("Link to this place") });
  const copy = copyButton(link, COPY_LINK);
  byId("share").append(link, copy);
  let asked = "";
  const loading = loader("conditions", (point, what) => {
    // What is shown stays while it is only being renewed, but never under another day's or model's name.
    if (what !== asked) state.conditions = null;
    asked = what;
    const keptIfSame = (place) => (JSON.stringify(place) === JSON.stringify(state.conditions) ? state.conditions : place);
    return point && fetchPlace(point).then(keptIfSame);
  });

  const drawPoint = whenNew((point) => {
    byId("details").hidden = !point;
    if (point) fill(byId("add-launch"), launchLine({ latitude: point.lat, longitude: point.lon }));
    byId("add-fold").hidden = Boolean(point?.slug);
    copy.textContent = COPY_LINK;
    raise(false);
  });
  const drawPlace = whenNew((point, isOutside, place) => {
    const named = point.slug && (place?.launch ?? state.board?.rows.find(({ launch }) => launch.slug === point.slug)?.launch);
    byId("details-title").textContent = named?.name ?? positionText(point);
    explainLack(loading, isOutside);
    byId("day").hidden = byId("whole-page").hidden = !place?.forecast;
    if (place?.forecast) drawDay(place);
  });
  const drawValues = whenNew((point, place) => {
    const launch = point.slug && place?.launch;
    byId("details-position").textContent = launch ? launchFacts(launch) : dayAndTimeText(state.atMs);
    refill(byId("values"), !point.slug && place && valueButtons());
    if (place?.forecast) goToHour(hourOnChart(shownModel(place.forecast)));
  });
  const drawNearby = whenNew((point) => fill(byId("nearby"), nearbyLaunches(map, point)));

  onChange(() => {
    const { hour } = shown();
    const point = hour ? state.point : null;
    const isOutside = Boolean(point) && !point.slug && !hasPlace({ hours: [hour] }, point);
    // With no server, each hour's values are read from its own pictures.
    const what = [hour?.model, hour?.day, !hasServer && !point?.slug && [hour?.validAt, state.wind]].join();
    const news = point?.slug && state.launchNews;
    loading.load(isOutside ? null : point, what + isOutside, state.manifest, news, preference("units"), preference("clock"));
    drawPoint(point);
    if (!point) return;
    const looks = [units(), theme(), preference("clock")];
    drawPlace(point, isOutside, state.conditions, loading.failure, ...looks);
    drawValues(point, state.conditions, state.atMs, state.layer, state.wind, ...looks);
    drawNearby(point, state.board, units());
    link.value = address(location.href, { time: hour.validAt });
  });
  return loading.retry;
}
