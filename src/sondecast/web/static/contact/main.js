// One contact: how it most likely happened, and all that this rests on.

import { createPathMap } from "../contacts/path-map.js";
import { bandName, pathName, timeText } from "../contacts/wording.js";
import { byId, fill, h } from "../shared/dom.js";
import { onTick } from "../shared/events.js";
import { number, units } from "../shared/format.js";
import { language, tr } from "../shared/language.js";
import { address, markSynthetic, setTitle, viewValue } from "../shared/links.js";
import { fetchJson, latestOnly, showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { linkedPreferences, onPreferenceChange, preference, theme } from "../shared/preferences.js";
import { airSection } from "./air.js";
import { asGiven, loggedSection, measuredSection, sourcesSection, verdict } from "./sections.js";

const CARD_PADDING_PX = 34;
const PROFILE_MARGIN_PX = 12;
const NARROWEST_PX = 240;
const NARROWEST_PROFILE_PX = 320;

const id = viewValue("id") ?? "";
const latest = latestOnly();
let contact, found, drawnWidthPx, pathMap, labels;

function load({ isRefresh = false } = {}) {
  if (!/^[1-9]\d{0,8}$/.test(id)) return showAbsent();
  if (!isRefresh) showLoading(byId("state"), tr("the contact"));
  const fail = (error) => {
    if (error.status === 404) showAbsent();
    else if (!contact) showFailure(byId("state"), tr("the contact"), error, () => load());
  };
  const use = (answer) => JSON.stringify(answer) === JSON.stringify(contact) || arrive(answer);
  latest(fetchJson(address(`api/contacts/${id}/contact.json`)), use, fail);
}

function showAbsent() {
  contact = null;
  byId("content").hidden = true;
  showEmpty(byId("state"), tr("There is no such contact"), tr("Its log may have been removed."));
}

function arrive(answer) {
  contact = answer;
  const findings = Object.entries(contact.findings).filter(([, { state }]) => state === "found");
  found = Object.fromEntries(findings.map(([source, { data }]) => [source, data]));
  const { station, worked } = contact;
  const title = station.call ? pathName(station.call, worked.call) : worked.call;
  fill(byId("title"), title);
  setTitle(title);
  markSynthetic(Object.values(found).some((data) => data.synthetic));
  fill(byId("state"));
  byId("content").hidden = false;
  byId("map-card").hidden = contact.distanceKm == null;
  show();
  if (contact.distanceKm != null) showMap();
}

function show() {
  const isFromList = document.referrer.startsWith(address("contacts/"));
  byId("back").href = isFromList ? document.referrer : address("contacts/", linkedPreferences());
  if (!contact) return;
  const widthPx = Math.max(NARROWEST_PX, (drawnWidthPx = byId("content").clientWidth) - CARD_PADDING_PX);
  const facts = [
    [bandName(contact.band), contact.submode ?? contact.mode].filter(Boolean).join(" "),
    contact.distanceKm != null && units().distance.text(contact.distanceKm),
    `${timeText(contact.at)} UTC`,
  ];
  const air = found.world ?? found.hrrr ?? found.narr;
  fill(byId("subtitle"), facts.filter(Boolean).join(" · "));
  fill(byId("verdict"), verdict(contact, found.mechanism));
  fill(byId("air"), air?.columns.length > 0 && airSection(air, widthPx));
  fill(byId("measured"), measuredSection(contact, found));
  fill(byId("logged"), loggedSection(contact));
  fill(byId("sources"), sourcesSection(contact));
  byId("ground").hidden = !found.terrain;
  if (found.terrain) showProfile(Math.max(NARROWEST_PROFILE_PX, widthPx + 2 * PROFILE_MARGIN_PX));
}

function showProfile(width) {
  const [from, to] = Object.entries({ station: contact.station, other: contact.worked }).map(([spot, end]) => {
    const exact = found.terrain.hilltops?.find((top) => top.spot === spot) ?? (end.hasCoordinates && end);
    return exact ? `${exact.latitude},${exact.longitude}` : end.locator;
  });
  byId("forecast").href = address("path/", { from, to, band: contact.band, ...linkedPreferences() });
  const drawn = { width, theme: theme(), units: preference("units"), of: contact.findings.terrain.learntAt };
  const src = address(`api/contacts/${id}/profile.svg`, { ...drawn, lang: language });
  const loss = number(found.terrain.diffractionDb);
  const alt = tr("The ground between the stations, which takes {loss} dB from the signal", { loss });
  const lack = `${alt}. ${tr("Its drawing could not be loaded.")}`;
  const onerror = () => fill(byId("profile"), h("p", { class: "muted" }, lack));
  fill(byId("profile"), h("img", { src, alt, onerror }));
}

function showMap() {
  const { station, worked, mechanism } = contact;
  pathMap ??= createPathMap(byId("map"), { hasGrid: true });
  labels = (labels ?? L.layerGroup().addTo(pathMap.map)).clearLayers();
  const [here, there] = [station, worked].map((end) => [end.latitude, end.longitude]);
  const echo = mechanism === "rain-scatter" && found.radar?.echo;
  const storm = echo && [echo.latitude, echo.longitude];
  const legs = storm ? [[...here, ...storm], [...there, ...storm]] : [[...here, ...there]];
  pathMap.show(legs.map((ends) => ({ ends, mechanism, count: 1 })));
  const label = (place, text, direction) => {
    const options = { permanent: true, direction, opacity: 1, className: "end-label" };
    L.tooltip(place, { ...options, content: h("span", {}, text) }).addTo(labels);
  };
  const isNorthward = there[0] >= here[0];
  label(here, station.call ?? station.locator, isNorthward ? "bottom" : "top");
  label(there, worked.call, isNorthward ? "top" : "bottom");
  if (storm) label(storm, tr("Rain, {dbz} dBZ", { dbz: asGiven(echo.reflectivityDbz) }), "auto");
}

onPreferenceChange(show);
addEventListener("resize", () => byId("content").clientWidth !== drawnWidthPx && show());
// Backfill may be at work on it, or its log be corrected.
onTick(() => document.hidden || load({ isRefresh: true }));
show();
load();
