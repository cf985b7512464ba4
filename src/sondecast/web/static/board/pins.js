// The launches on a map. This and Leaflet are fetched only when the map is opened.

import { BASEMAP_CREDIT, addBasemap, createMap } from "../map/basemap.js";
import { longitudeNear } from "../map/places.js";
import { fill, h } from "../shared/dom.js";
import { labelled, tr } from "../shared/language.js";
import { launchPage } from "../soaring/api.js";
import { KINDS, kindOf, pinKey } from "../soaring/pins.js";
import { figures, noteChips } from "../soaring/wording.js";

const MOST_NAMED = 12;

function addStyles(path) {
  return new Promise((onload, onerror) => {
    const href = new URL(path, import.meta.url);
    document.head.append(h("link", { rel: "stylesheet", href, onload, onerror }));
  });
}

function popup({ launch, outline }, day) {
  return h(
    "div",
    { class: "stack" },
    h("h2", {}, h("a", { href: launchPage(launch.slug, day) }, launch.name)),
    outline ? figures(outline) : tr("No forecast for this day."),
    outline && h("ul", { class: "chips" }, noteChips(outline)),
  );
}

/** Gives `show(rows, day)`. */
export async function launchMap(holder) {
  await Promise.all(["../vendor/leaflet.css", "../map/basemap.css"].map(addStyles));
  const element = h("div", { class: "pins", role: "region", "aria-label": tr("Map of the launches") });
  const credit = h("span", { class: "map-credit" }, BASEMAP_CREDIT);
  fill(holder, element, h("p", { class: "strip-key muted small" }, pinKey(), credit));
  const map = createMap(element).setView([30, 0], 2);
  map.scrollWheelZoom.disable();
  let framed, drawn;
  // The pins stand without their outlines, and the next showing asks again.
  const basemap = addBasemap(map, { onLoad: (failure) => failure && (framed = drawn = null) });
  const pins = L.layerGroup().addTo(map);

  return (rows, day) => {
    const placed = rows.filter(({ launch }) => launch.latitude !== null);
    if (placed.length === drawn?.length && placed.every((row, n) => row === drawn[n])) return;
    drawn = placed;
    const place = ({ launch }) => [launch.latitude, longitudeNear(launch.longitude, placed[0].launch.longitude)];
    pins.clearLayers();
    for (const row of placed) {
      const { name } = row.launch;
      const icon = L.divIcon({ className: `pin pin-${kindOf(row)}`, iconSize: [18, 18] });
      const pin = L.marker(place(row), { icon, title: labelled(name, KINDS[kindOf(row)]) });
      // Leaflet takes a string for HTML, so names go in as elements.
      pin.bindPopup(() => popup(row, day), { minWidth: 240 });
      const label = { permanent: placed.length <= MOST_NAMED, direction: "right", offset: [8, 0] };
      pin.bindTooltip(h("span", {}, name), label).addTo(pins);
    }
    const slugs = placed
      .map((row) => row.launch.slug)
      .sort()
      .join();
    if (!placed.length || slugs === framed) return;
    framed = slugs;
    const bounds = L.latLngBounds(placed.map(place));
    map
      .invalidateSize()
      .fitBounds(bounds, {
        paddingTopLeft: [56, 36],
        paddingBottomRight: [104, 36],
        maxZoom: 9,
        animate: false,
      });
    basemap.load();
  };
}
