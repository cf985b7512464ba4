// The soaring map: puts its parts together.

import { createMap } from "../map/basemap.js";
import { startMapPage } from "../map/page.js";
import { startSearch } from "../map/search.js";
import { shown, state } from "../map/state.js";
import { startTimeline } from "../map/timeline.js";
import { byId, h } from "../shared/dom.js";
import { tr, trParts } from "../shared/language.js";
import { hasServer, makesMap } from "../shared/links.js";
import { startControls, warning } from "./controls.js";
import { addLaunches } from "./launches.js";
import { LAYERS } from "./layers.js";
import { addPictures } from "./pictures.js";
import { startPlace } from "./place.js";
import { takeRuns } from "./state.js";
import { stepStyle } from "./values.js";
import { addWind } from "./wind.js";

const SEARCH_ADVICE = tr("Try a larger town, or a position like 46.5N 8.1E.");

function whyEmpty() {
  if (!hasServer) return [tr("No soaring map"), tr("This copy of the site was made without one.")];
  if (makesMap) return [tr("No soaring map yet"), tr("It will appear here with the next run that is built.")];
  const [setting, table] = ["map = [west, south, east, north]", "[soaring]"].map((text) => h("code", {}, text));
  return [tr("This site makes no soaring map"), trParts("Whoever runs it can set {setting} under {table} in sondecast.toml.", { setting, table })];
}

const map = createMap(byId("map"));
const page = startMapPage(map, { paintMore: (_context, view) => wind.avoid(view) });
const pictures = addPictures(map);
const wind = addWind(map);
const retries = [wind.retry, addLaunches(map), startPlace(map)];
startControls();
startTimeline({ title: () => LAYERS[state.layer].label, styleOf: stepStyle, hasOwnDays: true });
startSearch(map, { advice: SEARCH_ADVICE, noteOn: () => null });
page.follow({ take: takeRuns, pictures, retries, modelsIn: () => [shown().hour.model], whyEmpty, warning });
