// What instruments and the reanalysis say of that hour.

import { h } from "../shared/dom.js";
import { ABSENT, compass, number, units, utcTime } from "../shared/format.js";

const digits = (value) => (value == null ? ABSENT : number(value));

export function measuredSection(contact, { weather, iemre, radar }) {
  const spots = { station: contact.station.locator, middle: "Middle", other: contact.worked.locator };
  const parts = [
    radar && part(`Radar, ${utcTime(radar.observedAt)} UTC`, h("p", {}, radarText(radar, spots))),
    weather?.radiosonde && sonde(weather.radiosonde),
    weather?.reports.length > 0 && part("Nearest weather stations", reports(weather.reports, spots)),
    iemre && part(`Surface reanalysis, ${utcTime(iemre.validAt)} UTC`, analyses(iemre.spots, spots)),
  ].filter(Boolean);
  return parts.length > 0 && [h("h2", {}, "Measured that hour"), h("div", { class: "parts" }, parts)];
}

const part = (title, content) => h("div", {}, h("h3", {}, title), content);

function radarText({ echo, hasCommonVolume, onPathDbz }, spots) {
  const away = units().distance.text;
  const onPath = onPathDbz == null ? "" : ` The strongest echo on the path was ${onPathDbz} dBZ.`;
  if (!hasCommonVolume) return `The stations are too far apart to see the same rain.${onPath}`;
  if (!echo) return `No strong echo in reach of both. Where radar has no cover, it shows none.${onPath}`;
  const ranges = `${away(echo.fromStationKm)} from ${spots.station} and ${away(echo.fromOtherKm)} from ${spots.other}`;
  return `An echo of ${echo.reflectivityDbz} dBZ, ${ranges}.${onPath}`;
}

function sonde({ station, awayKm, validAt, column: { duct, lapseNPerKm } }) {
  const { distance, height } = units();
  const layer = duct?.isTrapping ? "a duct" : "a steep layer";
  const found = duct ? `${layer} from ${height.text(duct.baseM)} to ${height.text(duct.topM)} above the ground` : "no duct";
  const text = `${distance.text(awayKm)} from the middle of the path, it found ${found}. Refractivity fell by ${number(lapseNPerKm)} N over the lowest kilometre.`;
  return part(`Radiosonde ${station}, ${utcTime(validAt)} UTC`, h("p", {}, text));
}

function reports(rows, spots) {
  const { distance, temperature, wind } = units();
  const titles = ["Near", `Air ${temperature.symbol}`, `Dew ${temperature.symbol}`, "N", `Wind ${wind.symbol}`];
  return table(titles, rows, (it) => [
    [
      spots[it.spot],
      h("small", { class: "muted" }, [it.station, distance.text(it.awayKm), utcTime(it.observedAt), it.weather].filter(Boolean).join(" · ")),
    ],
    temperature.digits(it.temperatureC),
    temperature.digits(it.dewPointC),
    digits(it.refractivityN),
    `${it.windMps && it.windFromDeg != null ? `${compass(it.windFromDeg)}\u00a0` : ""}${wind.digits(it.windMps)}`,
  ]);
}

function analyses(rows, spots) {
  const { temperature, wind, rain } = units();
  const titles = ["At", `Air ${temperature.symbol}`, `Dew ${temperature.symbol}`, "Cloud %", `Wind ${wind.symbol}`, `Rain ${rain.symbol}`];
  return table(titles, rows, (it) => [
    spots[it.spot],
    temperature.digits(it.temperatureC),
    temperature.digits(it.dewPointC),
    digits(it.cloudPercent),
    wind.digits(it.windMps),
    rain.digits(it.rainMm),
  ]);
}

function table(titles, rows, cellsOf) {
  const head = h("tr", {}, titles.map((title) => h("th", { scope: "col" }, title)));
  const body = rows.map((row) => h("tr", {}, cellsOf(row).map((cell) => h("td", {}, cell))));
  return h("table", { class: "table" }, h("thead", {}, head), h("tbody", {}, body));
}
