// The radio map's own choices, which join the state of any map, and where its data comes from.

import { course, parsePlace } from "../map/places.js";
import { state, update } from "../map/state.js";
import { withOwnMarks } from "../shared/language.js";
import { address, hasServer, setView, viewValue } from "../shared/links.js";
import { fetchJson } from "../shared/loading.js";
import { recall, remember } from "../shared/preferences.js";

const USUAL_BAND = "10G";
const USUAL_LAYERS = "relief,grid";

const firstBand = viewValue("band") ?? recall("band");

Object.assign(state, {
  band: firstBand ?? USUAL_BAND,
  layers: (viewValue("layers") ?? USUAL_LAYERS).split(","),
  home: parsePlace(viewValue("from") ?? `${recall("locator")}`),
  storms: null,
});

/** The manifest's bands, labelled in the reader's language. */
export const listedBands = () => (state.manifest?.bands ?? []).map((band) => ({ ...band, label: withOwnMarks(band.label) }));

export const shownBand = () => listedBands().find(({ name }) => name === state.band);

/** Keeps the band, if the manifest has it. */
export function settleBand({ bands }) {
  const band = bands.some(({ name }) => name === state.band) ? state.band : USUAL_BAND;
  setView({ band });
  return { band };
}

export function chooseBand(band) {
  remember("band", band);
  setView({ band });
  update({ band });
}

export function chooseLayers(layers) {
  setView({ layers: layers.join() === USUAL_LAYERS ? null : layers.join() || "none" });
  update({ layers });
}

export function chooseHome(home) {
  remember("locator", home?.text ?? null);
  setView({ from: home?.text });
  update({ home });
}

/** With the key, starts from the station's place and band. The place stays out of the link. */
export async function offerStation() {
  if (!hasServer || (state.home && firstBand)) return;
  const { place, band } = await fetchJson(address("api/path/station.json")).catch(() => ({}));
  if (place && !state.home) {
    const home = parsePlace(place);
    update({ home: home && { ...home, isPrivate: true } });
  }
  if (band && !firstBand && !recall("band")) {
    setView({ band });
    update({ band });
  }
}

// The API, or the files that stand for it in a static export.

const API = "api/propagation";
let exportedPlaces;

// The server is told which radar is on the map, as its own clock may judge that differently.
const pinned = (radar) => (radar ? { radarAt: radar.observedAt } : { radar: false });

export function fetchStorms({ validAt }, radar) {
  if (hasServer) return fetchJson(address(`${API}/storms.json`, { validAt, ...pinned(radar) }));
  const name = `${validAt.replace(/[-:]/g, "")}${radar ? "-radar" : ""}`;
  return fetchJson(address(`${API}/storms/${name}.json`));
}

/** Fetches every band and hour at a place. An export answers for the nearest that it holds. */
export async function fetchConditions(place, radar) {
  if (hasServer)
    return fetchJson(address(`${API}/conditions.json`, { place: place.text, ...pinned(radar) }));
  exportedPlaces ??= await fetchJson(address(`${API}/places.json`));
  const awayKm = ([, lat, lon]) => course(place, { lat, lon }).rangeKm;
  const [locator] = exportedPlaces.reduce((best, it) => (awayKm(it) < awayKm(best) ? it : best));
  return fetchJson(address(`${API}/conditions/${locator}.json`));
}
