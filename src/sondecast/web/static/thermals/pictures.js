// The chosen layer on the map, with its legend, and the tap that opens a place on it.

import { Picture } from "../map/pictures.js";
import { placeAt } from "../map/places.js";
import { addRelief } from "../map/relief.js";
import { choosePoint, onChange, shown, state, whenNew } from "../map/state.js";
import { reveal } from "../map/viewpoint.js";
import { byId, fill } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { tiles } from "../shared/links.js";
import { theme } from "../shared/preferences.js";
import { legendOf, picturesOf, themed } from "./layers.js";
import { isShown, shownRun } from "./state.js";

const CORNERS = [[0, 0], [1, 0], [0, 1], [1, 1]];

/**
 * A pixel has the colour of the cell under its centre, so at a colour's edge a tap may fall in the next cell.
 * It is then moved, by less than a pixel, to where the four nearest centres all have the colour that was tapped.
 */
export function clearOfEdges(sheet, place) {
  const tapped = sheet.pixelAt(place);
  const [colour, [left, top]] = [sheet.colourOf(tapped), tapped.map(Math.floor)];
  const isClear = ([x, y]) => CORNERS.every(([right, down]) => sheet.colourOf([x + right - 0.5, y + down - 0.5]) === colour);
  if (isClear(tapped)) return place;
  return sheet.placeAt(CORNERS.map(([right, down]) => [left + right, top + down]).find(isClear) ?? [left + 0.5, top + 0.5]);
}

const DISTANCE_TITLES = {
  paraglider: tr("Estimated distance, out and back by paraglider"),
  "hang-glider": tr("Estimated distance, out and back by hang glider"),
  sailplane: tr("Estimated distance, out and back by sailplane"),
};

const drawLegends = whenNew((manifest, layer, hasHazards, craft) => {
  const names = [...picturesOf(layer), ...(hasHazards ? ["hazards"] : [])];
  const titles = { distance: DISTANCE_TITLES[craft] };
  fill(byId("legends"), names.map((name) => legendOf(name, manifest.legends[name], titles[name])));
});

export function addPictures(map) {
  const pictures = ["layer", "rain", "hazards"].map((name, at) => new Picture(map, name, 310 + 5 * at, themed));
  // The operator's tiles are the ground, if there are any.
  const showRelief = addRelief(map, { hasPlain: !tiles });
  onChange(() => {
    const { hour } = shown();
    showRelief([shownRun()]);
    map.getPane("relief").hidden = !isShown("relief");
    const [lower, upper] = hour ? picturesOf(state.layer) : [];
    [lower, upper, isShown("hazards") && "hazards"].forEach((name, at) => {
      const path = hour?.images[name];
      pictures[at].show(path ? [{ path, bounds: hour.imageBounds, model: hour.model }] : []);
    });
    state.isDrawing = pictures.some((picture) => picture.isLoading);
    if (hour) drawLegends(state.manifest, state.layer, isShown("hazards"), shownRun().craft, theme(), units());
  });
  map.on("click", ({ latlng }) => {
    const [tapped, sheet] = [{ lat: latlng.lat, lon: latlng.lng }, pictures[0].topSheet];
    const { lat, lon } = sheet ? clearOfEdges(sheet, tapped) : tapped;
    choosePoint(placeAt(lat, lon));
    reveal(map, tapped);
  });
  return pictures;
}
