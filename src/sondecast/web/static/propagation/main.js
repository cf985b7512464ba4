// The propagation map: puts its parts together.

import { createMap } from "../map/basemap.js";
import { paintGrid } from "../map/grid.js";
import { startMapPage } from "../map/page.js";
import { startSearch } from "../map/search.js";
import { onChange, state, takeManifest, whenNew } from "../map/state.js";
import { startTimeline } from "../map/timeline.js";
import { byId } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { hasServer, makesMap } from "../shared/links.js";
import { addCoverage } from "./coverage-layer.js";
import { startCoverage } from "./coverage.js";
import { startDetails } from "./details.js";
import { isOnHill, rating, startHeight } from "./height.js";
import { addMarks } from "./marks.js";
import { scoreStyle, startLegend } from "./palette.js";
import { addPictures } from "./pictures.js";
import { startHome, startSidebar } from "./sidebar.js";
import { offerStation, settleBand, shownBand } from "./state.js";
import { startStorms } from "./storms.js";

const SEARCH_ADVICE = tr("Try a locator like JO62qm, a larger town, or a position like 33.1N 96.6W.");

function whyEmpty() {
  if (!hasServer) return [tr("No propagation forecast"), tr("This copy of the site was made without one.")];
  if (makesMap) {
    return [tr("No propagation forecast yet"), tr("Each hour will appear here as soon as it is published.")];
  }
  const remedy = tr("Whoever runs it can set enabled = true under [propagation] in sondecast.toml.");
  return [tr("This site makes no propagation forecast"), remedy];
}

const map = createMap(byId("map"));
const hasGrid = () => state.layers.includes("grid");
const page = startMapPage(map, { paintMore: (context, view) => hasGrid() && paintGrid(context, view) });
const repaintBasemap = whenNew(page.repaintBasemap);
onChange(() => repaintBasemap(hasGrid()));
const { scores, rain } = addPictures(map);
const retries = [startStorms(map, scores), startDetails(scores), startCoverage(map)];
addCoverage(map);
addMarks(map);
startTimeline({
  title: () => (isOnHill() ? tr("{band} on a hill", { band: shownBand().label }) : shownBand().label),
  styleOf: (step) => scoreStyle(state.manifest.scoreLegend, rating(step, state.band)?.score),
});
startLegend();
startSidebar();
startHeight();
startHome(map);
offerStation();
startSearch(map, { advice: SEARCH_ADVICE, noteOn: (place) => place.locator });
page.follow({
  take: (manifest) => takeManifest(manifest, settleBand),
  pictures: [scores, rain],
  retries,
  modelsIn: (box) => scores.modelsIn(box),
  whyEmpty,
});
