// The search box, which finds a locator, a position or a town.

import { byId, fill, h } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { latestOnly } from "../shared/loading.js";
import { findTowns } from "./atlas.js";
import { parsePlace, placeAt } from "./places.js";
import { choosePoint, state } from "./state.js";
import { regionLabel } from "./towns.js";
import { goTo } from "./viewpoint.js";

const MOST_SUGGESTIONS = 5;
const LOCAL_ZOOM = 7;

/** `advice` follows a search that finds nothing, and `noteOn(place)` stands beside a suggestion. */
export function startSearch(map, { advice, noteOn }) {
  const [form, field, results] = ["search-form", "search", "search-results"].map(byId);
  const latest = latestOnly();
  const close = () => latest(null, () => fill(results));

  function withTowns(use) {
    const named = ([name, lat, lon, region]) => ({ name: `${name}, ${regionLabel(region)}`, place: placeAt(lat, lon) });
    const fail = (error) => fill(results, h("p", {}, tr("Could not load the towns."), " ", error.message));
    latest(findTowns(field.value, state.view), (towns) => use(towns.slice(0, MOST_SUGGESTIONS).map(named)), fail);
  }

  function open(place) {
    close();
    choosePoint(place);
    goTo(map, place, LOCAL_ZOOM);
    // This also puts a phone's keyboard away.
    byId("details-title").focus({ preventScroll: true });
  }

  const suggestion = ({ name, place }) =>
    h("button", { type: "button", onclick: () => open(place) }, name, h("small", {}, noteOn(place)));

  field.addEventListener("input", () => {
    if (field.value.trim().length > 2) withTowns((towns) => fill(results, towns.map(suggestion)));
    else close();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = field.value.trim();
    const place = parsePlace(text);
    if (place) return open(place);
    const nothing = h("p", {}, text && [tr("Nothing found for “{text}”.", { text }), " "], advice);
    withTowns(([town]) => (town ? open(town.place) : fill(results, nothing)));
  });
  form.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  map.on("click dragstart", close);
}
