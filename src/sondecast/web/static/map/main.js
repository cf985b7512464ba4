// The propagation map: puts the parts together, and keeps the forecast up to date.

import { byId, fill } from "../shared/dom.js";
import { onTick, onUpdate } from "../shared/events.js";
import { hasServer, makesMap, markSynthetic, tiles } from "../shared/links.js";
import { latestOnly, showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";
import { addBasemap, createMap } from "./basemap.js";
import { startDetails } from "./details.js";
import { drawFreshness, refreshStatus } from "./freshness.js";
import { paintGrid } from "./grid.js";
import { addMarks } from "./marks.js";
import { startLegend } from "./palette.js";
import { addPictures, leafletBounds } from "./pictures.js";
import { startSearch } from "./search.js";
import { startHome, startSidebar } from "./sidebar.js";
import {
  fetchManifest,
  hours,
  notify,
  onChange,
  state,
  takeManifest,
  update,
  whenNew,
} from "./state.js";
import { startStorms } from "./storms.js";
import { startTimeline } from "./timeline.js";
import { startKeyboard, startViewpoint } from "./viewpoint.js";

const map = createMap(byId("map"));
const lookAt = startViewpoint(map);
const hasGrid = () => state.layers.includes("grid");
const basemap = addBasemap(map, (context, view) => hasGrid() && paintGrid(context, view));
const repaintBasemap = whenNew(basemap.repaint);
onChange(() => repaintBasemap(hasGrid()));
const { scores, rain } = addPictures(map);
const retries = [startStorms(map, scores), startDetails(scores)];
addMarks(map);
startTimeline();
startLegend();
startSidebar();
startHome(map);
startSearch(map, basemap);
onChange(drawFreshness);
startKeyboard(map);
if (tiles?.credit) byId("credits").append(` · ${tiles.credit}`);

const latest = latestOnly();
let isBehind = false;

function loadBasemap(bounds) {
  const action = ["Try again", () => loadBasemap(bounds)];
  notify("basemap", null);
  basemap.load(bounds).catch(() => notify("basemap", "Could not load the outlines.", { action }));
}

function whyEmpty() {
  if (!hasServer) return ["No propagation forecast", "This copy of the site was made without one."];
  if (makesMap) {
    return ["No propagation forecast yet", "Each hour will appear here as soon as it is published."];
  }
  const remedy = "Whoever runs it can set enabled = true under [propagation] in sondecast.toml.";
  return ["This site makes no propagation forecast", remedy];
}

function take(manifest) {
  isBehind = false;
  for (const picture of [scores, rain]) picture.forgetFailure();
  if (JSON.stringify(manifest) !== JSON.stringify(state.manifest)) takeManifest(manifest);
  for (const retry of retries) retry();
  markSynthetic(manifest?.synthetic);
  if (hours().length) {
    const bounds = leafletBounds(hours().at(-1).imageBounds);
    fill(byId("map-state"));
    lookAt(bounds);
    loadBasemap(bounds);
  } else {
    showEmpty(byId("map-state"), ...whyEmpty());
    loadBasemap(L.latLngBounds([map.getCenter()]));
  }
}

function fail(error) {
  // What is on the map stays, under labels that go on ageing.
  isBehind = true;
  if (!hours().length) showFailure(byId("map-state"), "the forecast", error, refresh);
}

function refresh() {
  latest(fetchManifest(), take, fail);
  refreshStatus();
}

showLoading(byId("map-state"), "the forecast");
update();
refresh();
onUpdate("propagation:updated", refresh);
onPreferenceChange(() => update());
onTick(() => {
  update();
  // A failed hour publishes nothing, so only asking tells of it.
  if (!document.hidden) (isBehind ? refresh : refreshStatus)();
});
