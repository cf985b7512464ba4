// A contact's cards: the verdict, what was measured, what the log says, and each source's answer.

import { MECHANISMS, colourOf, contactAddress, mechanismName } from "../contacts/wording.js";
import { bearingText, course } from "../map/places.js";
import { bulletList, h, table } from "../shared/dom.js";
import { ABSENT, capitalised, compass, number, units, utcTime } from "../shared/format.js";
import { tr, trParts, trc, withOwnMarks } from "../shared/language.js";

const MEANINGS = {
  "line-of-sight": tr("The two antennas could see each other."),
  diffraction: tr("The signal bent over the hills or the Earth’s bulge."),
  troposcatter: tr("Turbulent air that both stations could see scattered a little of the signal."),
  duct: tr("A layer of air trapped the signal, and led it round the Earth’s curve."),
  "rain-scatter": tr("Rain that both stations could see reflected the signal."),
  unknown: tr("What is known is not enough to say how it happened."),
};
const CONFIDENCES = {
  high: [tr("high confidence"), "tone-good"],
  medium: [tr("medium confidence"), "tone-accent"],
  low: [tr("low confidence"), "tone-warn"],
};
// A bar is empty at this much more loss than the best way's.
const SPAN_DB = 60;

const chip = ([words, tone]) => h("span", { class: `chip ${tone}` }, words);

/** A number with all the digits that it was stored with. */
export const asGiven = (value) => withOwnMarks(`${value}`);

export function verdict(contact, why) {
  const { mechanism, confidence } = contact;
  const isSure = confidence && mechanism !== "unknown";
  const heading = h("div", { class: "row" }, h("h2", {}, mechanismName(mechanism)), isSure && chip(CONFIDENCES[confidence]));
  if (!why || !MEANINGS[mechanism]) return [heading, h("p", {}, lack(contact))];
  return [
    h("div", {}, heading, h("p", { class: "muted" }, MEANINGS[mechanism])),
    bulletList({ class: "evidence" }, why.evidence),
    losses(Object.entries(why.lossesDb)),
    isSure && h("p", { class: "muted small" }, tr("An inference: nobody has measured how often it is right.")),
  ];
}

function lack({ mechanism, station, worked }) {
  if (mechanism !== "no-locator") {
    const command = h("code", {}, "sondecast contacts enrich");
    return trParts("The service fetches its weather in the background, or {command} does so now.", { command });
  }
  const [call, option] = [worked.call, h("code", {}, "--locator")];
  return [
    !worked.locator && [tr("The log does not say where {call} was, so there is no path to explain.", { call }), " "],
    !station.locator && trParts("It has no locator for its own station; import it again with {option}.", { option }),
  ];
}

function losses(entries) {
  if (entries.length < 2) return null;
  const leastDb = Math.min(...entries.map(([, db]) => db));
  const row = ([name, db]) => {
    const width = `${100 * Math.max(0.01, 1 - (db - leastDb) / SPAN_DB)}%`;
    const bar = h("span", { class: "signal", style: { ...colourOf(name), width } });
    return [h("dt", {}, MECHANISMS[name]), h("dd", {}, h("span", {}, bar), `${number(db)}\u00a0dB`)];
  };
  const caption = h("h3", {}, tr("Signal by each way"), " ", h("span", { class: "muted small" }, tr("The figure is its loss.")));
  return h("div", {}, caption, h("dl", { class: "losses" }, entries.sort((a, b) => a[1] - b[1]).map(row)));
}

// What instruments and the reanalysis say of that hour.

const digits = (value) => (value == null ? ABSENT : number(value));

export function measuredSection(contact, { weather, iemre, radar }) {
  const spots = { station: contact.station.locator, middle: trc("of a path", "Middle"), other: contact.worked.locator };
  const parts = [
    radar && part(tr("Radar, {time} UTC", { time: utcTime(radar.observedAt) }), h("p", {}, radarText(radar, spots))),
    weather?.radiosonde && sonde(weather.radiosonde),
    weather?.reports.length > 0 && part(tr("Nearest weather stations"), reports(weather.reports, spots)),
    iemre && part(tr("Surface reanalysis, {time} UTC", { time: utcTime(iemre.validAt) }), analyses(iemre.spots, spots)),
  ].filter(Boolean);
  return parts.length > 0 && [h("h2", {}, tr("Measured that hour")), h("div", { class: "parts" }, parts)];
}

const part = (title, content) => h("div", {}, h("h3", {}, title), content);

function radarText(radar, spots) {
  const dbz = asGiven(radar.onPathDbz);
  const onPath = radar.onPathDbz != null && [" ", tr("The strongest echo on the path was {dbz} dBZ.", { dbz })];
  return [echoText(radar, spots), onPath];
}

function echoText({ echo, hasCommonVolume }, { station, other }) {
  if (!hasCommonVolume) return tr("The stations are too far apart to see the same rain.");
  if (!echo) return tr("No strong echo in reach of both. Where radar has no cover, it shows none.");
  const [first, last] = [echo.fromStationKm, echo.fromOtherKm].map(units().distance.text);
  const values = { dbz: asGiven(echo.reflectivityDbz), first, station, last, other };
  return tr("An echo of {dbz} dBZ, {first} from {station} and {last} from {other}.", values);
}

function sonde({ station, awayKm, validAt, column: { duct, lapseNPerKm } }) {
  const { distance, height } = units();
  const values = { distance: distance.text(awayKm), base: height.text(duct?.baseM), top: height.text(duct?.topM) };
  const found = !duct
    ? tr("{distance} from the middle of the path, it found no duct.", values)
    : duct.isTrapping
      ? tr("{distance} from the middle of the path, it found a duct from {base} to {top} above the ground.", values)
      : tr("{distance} from the middle of the path, it found a steep layer from {base} to {top} above the ground.", values);
  const lapse = tr("Refractivity fell by {fall} N over the lowest kilometre.", { fall: number(lapseNPerKm) });
  return part(tr("Radiosonde {station}, {time} UTC", { station, time: utcTime(validAt) }), h("p", {}, `${found} ${lapse}`));
}

function headings() {
  const { temperature, wind, rain } = units();
  return {
    air: tr("Air {unit}", { unit: temperature.symbol }),
    dew: trc("dew point", "Dew {unit}", { unit: temperature.symbol }),
    wind: tr("Wind {unit}", { unit: wind.symbol }),
    rain: tr("Rain {unit}", { unit: rain.symbol }),
  };
}

function reports(rows, spots) {
  const { distance, temperature, wind } = units();
  const named = headings();
  const titles = [trc("above places", "Near"), named.air, named.dew, "N", named.wind];
  const cells = (it) => [
    [
      spots[it.spot],
      h("small", { class: "muted" }, [it.station, distance.text(it.awayKm), utcTime(it.observedAt), it.weather].filter(Boolean).join(" · ")),
    ],
    temperature.digits(it.temperatureC),
    temperature.digits(it.dewPointC),
    digits(it.refractivityN),
    `${it.windMps && it.windFromDeg != null ? `${compass(it.windFromDeg)}\u00a0` : ""}${wind.digits(it.windMps)}`,
  ];
  return table({ class: "table" }, titles, rows.map(cells));
}

function analyses(rows, spots) {
  const { temperature, wind, rain } = units();
  const named = headings();
  const titles = [trc("above places", "At"), named.air, named.dew, tr("Cloud %"), named.wind, named.rain];
  const cells = (it) => [
    spots[it.spot],
    temperature.digits(it.temperatureC),
    temperature.digits(it.dewPointC),
    digits(it.cloudPercent),
    wind.digits(it.windMps),
    rain.digits(it.rainMm),
  ];
  return table({ class: "table" }, titles, rows.map(cells));
}

// What the log says, and what each archive answered.

const SOURCES = {
  terrain: tr("Terrain"),
  hrrr: tr("HRRR model"),
  narr: tr("NARR reanalysis"),
  world: tr("Models outside HRRR"),
  weather: tr("Weather stations and radiosonde"),
  iemre: tr("Surface reanalysis"),
  radar: tr("Radar"),
  mechanism: tr("Mechanism"),
};
const STATES = {
  found: [trc("an archive’s answer", "Found"), "tone-good"],
  nothing: [trc("an archive’s answer", "Nothing"), ""],
  failed: [tr("Request failed"), "tone-bad"],
  unasked: [tr("Not asked yet"), ""],
};

const placeOf = ({ latitude, longitude }) => ({ lat: latitude, lon: longitude });

function squaresText({ grids, locator }) {
  const squares = grids.join(", ");
  if (grids.length > 2) return tr("on the corner of {squares}", { squares });
  return grids.length ? tr("on the line of {squares}", { squares }) : (locator ?? tr("no locator"));
}

export function loggedSection(contact) {
  const { station, worked, twinId, reportSent, reportReceived } = contact;
  const end = (it, other) =>
    [
      it.call ?? tr("No call sign"),
      squaresText(it),
      it.hasCoordinates && `${it.latitude.toFixed(4)}, ${it.longitude.toFixed(4)}`,
      it.altitudeM != null && units().height.text(it.altitudeM),
      contact.distanceKm > 0 && tr("beaming {bearing}", { bearing: bearingText(course(placeOf(it), placeOf(other)).bearingDeg) }),
    ];
  const listed = (items) => items.filter(Boolean).join(" · ");
  const sent = reportSent && tr("sent {report}", { report: reportSent });
  const received = reportReceived && tr("received {report}", { report: reportReceived });
  const twin = twinId && h("a", { href: contactAddress(twinId) }, tr("{call} logged it too", { call: worked.call }));
  const rows = [
    [tr("Station"), listed(end(station, worked))],
    [trc("the other station", "Worked"), listed(end(worked, station))],
    [tr("Frequency"), contact.frequencyMhz && `${asGiven(contact.frequencyMhz)} MHz`],
    [trc("of a transmitter", "Power"), contact.powerW && `${asGiven(contact.powerW)} W`],
    [trc("of signal strength", "Reports"), listed([sent, received])],
    [tr("Propagation"), contact.declaredPropagation],
    [tr("Comment"), contact.comment],
    [trc("a logbook’s file", "Log"), tr("{file}, line {line}", { file: contact.logName, line: contact.logLine })],
    [tr("Other log"), twin],
  ].filter(([, value]) => value);
  const entries = rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return [h("h2", {}, tr("As logged")), h("dl", { class: "logged" }, entries)];
}

export function sourcesSection({ findings, mechanism }) {
  if (mechanism === "no-locator") return null;
  const item = ([source, name]) => {
    const { state = "unasked", detail = "" } = findings[source] ?? {};
    // The verdict has already said what was found.
    if (source === "mechanism" && state !== "failed") return null;
    return h("li", {}, h("strong", {}, name), chip(STATES[state]), h("p", { class: "muted small" }, capitalised(detail)));
  };
  return [h("h2", {}, tr("Sources")), h("ul", { class: "sources" }, Object.entries(SOURCES).map(item))];
}
