// One launch's page: fetches its day, and hands it to each section.

import { byId, fill, innerWidthPx, refill, segmented } from "../shared/dom.js";
import { onTick, onUpdate } from "../shared/events.js";
import { positionText } from "../shared/format.js";
import { tr, trc } from "../shared/language.js";
import {
  hasServer,
  markSynthetic,
  onViewChange,
  setTitle,
  setView,
  viewValue,
} from "../shared/links.js";
import {
  fetchJson,
  latestOnly,
  showEmpty,
  showFailure,
  showFailureAndRetry,
  showLoading,
} from "../shared/loading.js";
import { onPreferenceChange, preference } from "../shared/preferences.js";
import {
  boardPage,
  chartAddress,
  craftPicker,
  distancesAddress,
  flownChartAddress,
  launchDayAddress,
  launchIndexAddress,
  linkCraft,
  mapPage,
  ownCraft,
  runsAddress,
  subscriptions,
} from "../soaring/api.js";
import {
  chosenDay,
  dayPicker,
  distanceStrip,
  isPast,
  problemList,
  showChoices,
  showNoDay,
  showNotices,
  unreadDayNotice,
} from "../soaring/days.js";
import { favouriteButton, lastTools } from "../soaring/device.js";
import { widthFor } from "../soaring/windgram.js";
import { launchFacts } from "../soaring/wording.js";
import { compareModels, compareRuns } from "./compare.js";
import { fetchFlights, showBiases, showFlownDays, wasFlown } from "./flights.js";
import { showHourly } from "./hourly.js";
import { chosenHour, embedding, launchLine, linkHour, linkNotices, ownSinkMps, settleClock, sinkControl } from "./link.js";
import {
  numbers,
  offerGallery,
  offerGuide,
  reasonLists,
  runLine,
  runNotices,
  summary,
} from "./summary.js";

const slug = viewValue("launch");
/** A place of the soaring map has its position for a slug. */
const isPlace = Boolean(slug?.includes(","));
const [run, runForRuns, runForFlights] = [latestOnly(), latestOnly(), latestOnly()];
const distances = distanceStrip(drawDays);
let index, forecast, flights, loadedAddress, hasAskedRun, drawnWidthPx, hasFailed, drawnFrom;

const askedRun = () => (hasServer && viewValue("model") ? viewValue("run") : null);
const chosenModel = () =>
  forecast.models.find((each) => each.run.model === viewValue("model")) ?? forecast.models[0];

const pilot = (calendar) => ({ sink: ownSinkMps(), craft: ownCraft(calendar) });

function dayAddress(calendar, run = askedRun()) {
  const earlier = run && { model: viewValue("model"), run };
  return launchDayAddress(slug, chosenDay(calendar), { ...pilot(calendar), ...earlier });
}

/** Fetches JSON, or gives null if the server has no such thing. */
const fetchIfAny = (url) =>
  fetchJson(url).catch((error) => (error.mayPass ? Promise.reject(error) : null));

async function fetchDay(knownIndex) {
  const found = knownIndex ?? (await fetchJson(launchIndexAddress(slug)));
  if (!found.days.length) return { found };
  index ??= found;
  const [url, newestUrl] = [dayAddress(found), dayAddress(found, null)];
  const earlier = url !== newestUrl && (await fetchIfAny(url));
  const day = earlier || (await fetchIfAny(newestUrl));
  return { found, url, day, isAskedRun: Boolean(earlier) };
}

function load(knownIndex) {
  if (!index) showLoading(byId("state"), tr("the forecast"));
  return run(fetchDay(knownIndex), show, fail);
}

function go(view, options) {
  setView(view, options);
  const isLoaded = forecast && dayAddress(index) === loadedAddress;
  if (isLoaded) draw();
  // With no `drawnFrom`, the answer to another choice may be on its way, and must be overtaken.
  if (isLoaded && drawnFrom) return;
  byId("forecast").setAttribute("aria-busy", "true");
  drawnFrom = null;
  load(index);
}

function show({ found, url, day, isAskedRun }) {
  const from = JSON.stringify([found, url, day]);
  hasFailed = false;
  byId("forecast").removeAttribute("aria-busy");
  if (from === drawnFrom) return;
  [index, forecast, loadedAddress, hasAskedRun, drawnFrom] = [found, day, url, isAskedRun, from];
  if (index.days.length) distances.load(distancesAddress(slug, pilot(index)));
  draw();
}

/** A forecast that is on the screen stays there, with its age, while it cannot be renewed. */
function fail(error) {
  hasFailed = error.mayPass;
  byId("forecast").removeAttribute("aria-busy");
  if (hasFailed && forecast && loadedAddress === dayAddress(index)) return;
  forecast = drawnFrom = null;
  if (index) drawFrame();
  if (hasFailed) showFailure(byId("state"), tr("the forecast"), error, () => load());
  else showNoLaunch();
}

function showNoForecast() {
  if (index.days.length) return showNoDay(byId("state"), index);
  const hasProblems = index.problems.length > 0;
  showEmpty(
    byId("state"),
    hasProblems ? tr("No forecast for this launch can be read") : tr("No forecast for this launch yet"),
    hasProblems && [tr("The cause may be in the list above."), " "],
    tr("A new launch waits for the next run that covers it. Its windgram will appear here by itself."),
  );
}

function showNoLaunch() {
  if (isPlace) return showEmpty(byId("state"), tr("No forecast for this place"), tr("It is not on the soaring map, or this copy of the site has no server."));
  showEmpty(
    byId("state"),
    tr("There is no such launch"),
    tr("It may have been renamed. The Launches page lists them all."),
  );
}

function drawFrame() {
  const { launch } = index;
  const day = chosenDay(index);
  const town = preference("clock") === "local" && launch.timeZone?.split("/").at(-1);
  const clock = town ? trc("time zone", "{town}\u00a0time", { town: town.replaceAll("_", " ") }) : tr("times\u00a0in\u00a0UTC");
  markSynthetic(index.synthetic || forecast?.synthetic);
  const name = isPlace ? positionText({ lat: launch.latitude, lon: launch.longitude }, 3) : launch.name;
  setTitle(name);
  byId("title").textContent = name;
  byId("about").textContent = [launchFacts(launch), clock].filter(Boolean).join(" · ");
  const linkedDay = index.days.includes(day) ? viewValue("day") : null;
  byId("back").href = isPlace ? mapPage(launch, linkedDay) : boardPage(linkedDay, lastTools());
  refill(byId("star"), !isPlace && favouriteButton(launch));
  drawDays();
  byId("forecast").hidden = !forecast;
  drawNotices();
}

function drawDays() {
  const choose = (chosen) => go({ day: chosen, run: null }, { push: true });
  const day = chosenDay(index);
  showFlownDays(flights, day, choose);
  const hasDays = index.days.length > 0;
  showChoices(byId("days"), hasDays && dayPicker(index, day, choose, distances.days()));
}

function drawNotices() {
  const showNewest = hasAskedRun && (() => go({ run: null }));
  showNotices(
    byId("notices"),
    unreadDayNotice(index),
    forecast && linkNotices(chosenModel(), hasAskedRun),
    forecast && runNotices(chosenModel(), isPast(index, forecast.day), showNewest),
    problemList(index.problems, { open: !forecast }),
  );
}

function draw() {
  // The sink comes first, as a link that names a craft no longer takes the remembered one.
  setView({ sink: ownSinkMps() });
  linkCraft(index);
  drawFrame();
  if (!forecast) return showNoForecast();
  const [model, { launch }] = [chosenModel(), index];
  const chartUrl = ({ run: { model: name, referenceTime }, isEarlierRun }, width) =>
    (wasFlown(flights, forecast.day) ? flownChartAddress : chartAddress)(slug, name, forecast.day, {
      width,
      ...pilot(index),
      run: isEarlierRun ? referenceTime : null,
    });
  const options = forecast.models.map((each) => [each.run.model, each.run.label]);
  fill(byId("state"));
  const chooseModel = (name) => go({ model: name, run: null });
  showChoices(byId("models"), segmented("model", tr("Model"), options, model.run.model, chooseModel));
  refill(
    byId("craft"),
    craftPicker(index, () => go({})),
  );
  fill(byId("summary"), summary(model));
  showBiases(flights, model.run.model);
  fill(byId("numbers"), numbers(model));
  drawnWidthPx = widthFor(byId("windgram"));
  showHourly(model, launch, chartUrl(model, drawnWidthPx), chosenHour(model.hours), (hour) => {
    linkHour(hour, forecast.day);
    drawNotices();
  });
  refill(byId("sink"), hasServer && sinkControl(forecast.sinkMps, () => go({})));
  fill(byId("reasons"), reasonLists(model));
  drawComparison();
  if (isPlace) refill(byId("runs"), launchLine(launch));
  else loadRuns(model);
  const isModelChosen = model.run.model === viewValue("model");
  refill(
    byId("embed"),
    embedding({ launch, day: forecast.day, model: model.run.model, isModelChosen, pilot: pilot(index) }),
    !isPlace && subscriptions(slug, index),
  );
  offerGallery(forecast.models, chartUrl);
}

function drawComparison() {
  const holder = byId("compare");
  const choose = (compare) => {
    setView({ compare });
    drawComparison();
  };
  refill(holder, compareModels(forecast, index.launch, innerWidthPx(holder.parentElement), choose));
}

function loadRuns(model) {
  const holder = byId("runs");
  const choose = (referenceTime) => {
    go({ day: forecast.day, model: model.run.model, run: referenceTime }, { push: true });
    scrollTo({ top: 0 });
  };
  showLoading(holder, tr("earlier runs"));
  runForRuns(
    fetchJson(runsAddress(slug, model.run.model, forecast.day, pilot(index))),
    ({ runs }) =>
      fill(
        holder,
        compareRuns(runs, model, index.launch, innerWidthPx(holder), hasServer && choose),
      ),
    (error) => showFailureAndRetry(holder, tr("earlier runs"), error, () => loadRuns(model)),
  );
}

function loadFlights() {
  runForFlights(fetchFlights(slug), (found) => {
    flights = found;
    const hasAny = flights.days.length > 0 || Object.keys(flights.biases).length > 0;
    if (hasAny && loadedAddress) draw();
  });
}

function tick() {
  const isOvertaken = forecast && forecast.day !== chosenDay(index);
  if (hasFailed || isOvertaken || forecast?.models.some((model) => model.isTorn)) load();
  if (!forecast) return;
  drawFrame();
  byId("run-line").textContent = runLine(chosenModel());
  drawComparison();
}

if (slug) {
  settleClock();
  offerGuide();
  onViewChange(() => go({}));
  onPreferenceChange((name) => go(name === "clock" ? { hour: null } : {}));
  onTick(tick);
  if (!isPlace) {
    loadFlights();
    onPreferenceChange((name) => name === "units" && loadFlights());
  }
  new ResizeObserver(
    () => forecast && widthFor(byId("windgram")) !== drawnWidthPx && draw(),
  ).observe(byId("windgram"));
  if (isPlace) {
    byId("back").setAttribute("aria-label", tr("The map"));
    byId("runs-title").textContent = tr("Add it as a launch");
  }
  load().then(() => onUpdate(isPlace ? "thermals:updated" : "soaring:updated", () => load()));
} else {
  showNoLaunch();
}
