// What every map page has: outlines, keys, the panel, the models' ages, and a forecast kept up to date.

import { byId, fill } from "../shared/dom.js";
import { onTick, onUpdate } from "../shared/events.js";
import { tr } from "../shared/language.js";
import { mapFolder, markSynthetic } from "../shared/links.js";
import { latestOnly, showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";
import { BASEMAP_CREDIT, addBasemap } from "./basemap.js";
import { startDrawer } from "./drawer.js";
import { drawFreshness, refreshStatus } from "./freshness.js";
import { startModelKey } from "./models.js";
import { startPanel } from "./panel.js";
import { fetchManifest, hours, notify, onChange, state, update } from "./state.js";
import { startKeyboard, startViewpoint } from "./viewpoint.js";

/** Call it first, then add the page's own parts, then call `follow`. `paintMore` draws over the outlines. */
export function startMapPage(map, { paintMore } = {}) {
  const lookAt = startViewpoint(map);
  const onLoad = (failure) =>
    notify("basemap", failure && tr("Could not load the outlines."), { action: [tr("Try again"), basemap.load] });
  const basemap = addBasemap(map, { paintMore, onLoad });
  startDrawer();
  startPanel();
  startKeyboard(map);
  byId("credits").append(BASEMAP_CREDIT);

  /**
   * Loads the manifest, now and whenever it changes, and gives each new one to `take`. Each load also
   * calls the `retries`. `whyEmpty()` gives a title and advice, and `warning` is `drawFreshness`'s.
   */
  function follow({ take, pictures, retries, modelsIn, whyEmpty, warning }) {
    let taken = "null";
    startModelKey(modelsIn, warning);
    onChange(() => drawFreshness(mapFolder, warning));
    keepUpToDate((manifest) => {
      for (const picture of pictures) picture.forgetFailure();
      if (JSON.stringify(manifest) !== taken) take(manifest);
      taken = JSON.stringify(manifest);
      for (const retry of retries) retry();
      markSynthetic(manifest?.synthetic);
      if (hours().length) fill(byId("map-state"));
      else showEmpty(byId("map-state"), ...whyEmpty());
      lookAt(state.manifest);
      basemap.load();
    });
  }

  return { follow, repaintBasemap: basemap.repaint };
}

function keepUpToDate(use) {
  const latest = latestOnly();
  let isBehind = false;

  function take(manifest) {
    isBehind = false;
    use(manifest);
  }

  function fail(error) {
    // What is on the map stays, under labels that go on ageing.
    isBehind = true;
    if (!hours().length) showFailure(byId("map-state"), tr("the forecast"), error, refresh);
  }

  function refresh() {
    latest(fetchManifest(), take, fail);
    refreshStatus();
  }

  showLoading(byId("map-state"), tr("the forecast"));
  update();
  refresh();
  onUpdate(`${mapFolder}:updated`, refresh);
  onPreferenceChange(() => update());
  onTick(() => {
    update();
    // A failed hour publishes nothing, so only asking tells of it.
    if (!document.hidden) (isBehind ? refresh : refreshStatus)();
  });
}
