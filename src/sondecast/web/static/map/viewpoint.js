// Where the map looks: kept in the link, and otherwise on the forecast's area.

import { byId } from "../shared/dom.js";
import { setView, viewValue } from "../shared/view.js";
import { state } from "./state.js";

const UNITED_STATES = { centre: [38.5, -97], zoom: 4 };
const REGIONAL_ZOOM = 6;
const MARGIN_PX = 48;

function linkedView() {
  const [lat, lon, zoom] = (viewValue("view") ?? "").split(",").map(Number);
  const isSound = Math.abs(lat) <= 85 && Math.abs(lon) <= 360 && zoom >= 0;
  return isSound ? { centre: [lat, lon], zoom } : null;
}

/** Returns a function to call with the forecast's bounds. Only its first call moves the map. */
export function startViewpoint(map) {
  const linked = linkedView();
  const { centre, zoom } = linked ?? UNITED_STATES;
  map.setView(centre, zoom);
  let isPlaced = Boolean(linked);
  map.on("dragstart", () => (isPlaced = true));
  map.on("moveend", () => {
    const { lat, lng } = map.getCenter();
    if (isPlaced)
      setView({ view: `${lat.toFixed(3)},${lng.toFixed(3)},${+map.getZoom().toFixed(2)}` });
  });
  return (bounds) => {
    if (isPlaced) return;
    map.invalidateSize();
    const place = [state.point, state.home].find((it) => it && bounds.contains([it.lat, it.lon]));
    // Fitting a wide area whole would leave most of a phone's screen empty.
    const zoom = (map.getBoundsZoom(bounds) + map.getBoundsZoom(bounds, true)) / 2;
    const middle = map.unproject(L.bounds(corners(map, bounds)).getCenter());
    if (place)
      map.setView([place.lat, place.lon], Math.max(zoom, REGIONAL_ZOOM), { animate: false });
    else map.setView(middle, zoom, { animate: false });
    if (state.point) reveal(map, state.point);
    isPlaced = true;
  };
}

const corners = (map, bounds) =>
  [bounds.getNorthWest(), bounds.getSouthEast()].map((corner) => map.project(corner));

/** Pans just enough that the place is not under the toolbar or the details. */
export function reveal(map, { lat, lon }) {
  map.invalidateSize();
  const [area, panel] = [map.getContainer(), byId("details")].map((it) =>
    it.getBoundingClientRect(),
  );
  const isSheet = panel.width >= area.width - 1;
  const besidePx = Math.max(0, area.right - panel.left);
  const covered = !panel.width ? [0, 0] : isSheet ? [0, panel.height] : [besidePx, 0];
  map.panInside([lat, lon], {
    paddingTopLeft: [MARGIN_PX, 2 * MARGIN_PX],
    paddingBottomRight: covered.map((px) => px + MARGIN_PX),
    animate: false,
  });
}

export function goTo(map, place, zoom = REGIONAL_ZOOM) {
  map.setView([place.lat, place.lon], Math.max(map.getZoom(), zoom), { animate: false });
  reveal(map, place);
}
