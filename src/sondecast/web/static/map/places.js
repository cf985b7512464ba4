// Places on the Earth: Maidenhead locators, written positions, and great circles between them.

import { compass } from "../shared/format.js";

/** Web Mercator, from 0 to 1 across the world and down it. */
export const worldX = (lon) => (lon + 180) / 360;
export const worldY = (lat) => 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);
export const latitudeAt = (y) => (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI;

/** The same meridian, written within 180° of another: beside 175, −178 is 182. */
export const longitudeNear = (lon, otherLon) => lon - 360 * Math.round((lon - otherLon) / 360);

/** Whether two boxes `[west, south, east, north]` share a place. Either may pass 180°. */
export function boxesMeet([west, south, east, north], other) {
  const [middle, its] = [(west + east) / 2, (other[0] + other[2]) / 2];
  const reachDeg = (east - west + other[2] - other[0]) / 2;
  return Math.abs(longitudeNear(its, middle) - middle) <= reachDeg && south <= other[3] && other[1] <= north;
}

// Maidenhead locators. Pairs go longitude first, from 180° W and 90° S.

const LOCATOR = /^[A-R]{2}\d\d([A-X]{2}(\d\d([A-X]{2})?)?)?$/i;
const PAIRS = [
  { divisions: 18, first: "A" },
  { divisions: 10, first: "0" },
  { divisions: 24, first: "a" },
  { divisions: 10, first: "0" },
  { divisions: 24, first: "a" },
];

const wrapLongitude = (lon) => ((((lon + 180) % 360) + 360) % 360) - 180;

/** The height of a square of so many pairs. Its width is twice that. */
export const squareHeightDeg = (pairs) =>
  PAIRS.slice(0, pairs).reduce((degrees, { divisions }) => degrees / divisions, 180);

export function locatorOf(lat, lon, pairs = 3) {
  let shares = [(wrapLongitude(lon) + 180) / 360, (Math.min(lat, 89.9999) + 90) / 180];
  let locator = "";
  for (const { divisions, first } of PAIRS.slice(0, pairs)) {
    const indexes = shares.map((share) => Math.floor(share * divisions + 1e-9));
    locator += String.fromCharCode(...indexes.map((index) => first.charCodeAt(0) + index));
    shares = shares.map((share, axis) => share * divisions - indexes[axis]);
  }
  return locator;
}

function centreOf(locator) {
  const pairs = locator.length / 2;
  const along = (axis) =>
    PAIRS.slice(0, pairs).reduce((degrees, { first }, pair) => {
      const index = locator.charCodeAt(2 * pair + axis) - first.charCodeAt(0);
      return degrees + index * squareHeightDeg(pair + 1);
    }, squareHeightDeg(pairs) / 2 - 90);
  return { lat: along(1), lon: 2 * along(0) };
}

/** `{lat, lon, locator, text}` from a locator or a position, else null. `text` parses back. */
export function parsePlace(text) {
  const written = (text ?? "").trim();
  if (LOCATOR.test(written)) {
    const locator = written.slice(0, 4).toUpperCase() + written.slice(4).toLowerCase();
    return { ...centreOf(locator), locator, text: locator };
  }
  const position = parsePosition(written);
  return position && placeAt(...position);
}

export function placeAt(exactLat, exactLon) {
  const [lat, lon] = [exactLat, wrapLongitude(exactLon)].map((degrees) => +degrees.toFixed(3));
  return { lat, lon, locator: locatorOf(lat, lon), text: `${lat},${lon}` };
}

// A latitude and a longitude, as people write them.

const NUMBER = String.raw`\d{1,3}(?:\.\d+)?`;
const ANGLE = new RegExp(String.raw`^([-+]?)(${NUMBER})(?:[° ]+(${NUMBER})(?:[' ]+(${NUMBER}))?)?[°'" ]*$`);
const SIDE_LAST = /^(?<one>[^NSEW]+)(?<oneSide>[NSEW])[,;/ ]*(?<other>[^NSEW]+)(?<otherSide>[NSEW])$/;
const SIDE_FIRST = /^(?<oneSide>[NSEW])(?<one>[^NSEW]+?)[,;/ ]*(?<otherSide>[NSEW])(?<other>[^NSEW]+)$/;
// An O is the east in German, and the west in French.
const OWN_SIDES = Object.fromEntries([..."NESW"].map((side, at) => [compass(90 * at), side]));
const SIGNED = [/^(?<one>[^,;/]+)[,;/](?<other>[^,;/]+)$/, /^(?<one>\S+) (?<other>\S+)$/];

/** `[lat, lon]` from "47.6, −122.3", "47.6N 122.3W", "N 47°36′ W 122°18′" and the like, else null. */
function parsePosition(text) {
  const plain = text
    .toUpperCase()
    .replace(/[A-Z]/g, (letter) => OWN_SIDES[letter] ?? letter)
    .replace(/[−–]/g, "-")
    .replace(/[º˚]/g, "°")
    .replace(/[′’]/g, "'")
    .replace(/[″”]|''/g, '"')
    .replace(/\s+/g, " ")
    .trim();
  // A comma between digits parts the two angles, unless something else does.
  const found = read(plain) ?? read(plain.replace(/(\d),(?=\d)/g, "$1."));
  return found && Math.abs(found[0]) <= 90 && Math.abs(found[1]) <= 180 ? found : null;
}

function read(text) {
  const parts = [SIDE_LAST, SIDE_FIRST, ...SIGNED].map((form) => form.exec(text)?.groups).find(Boolean);
  if (!parts) return null;
  const angles = [degrees(parts.one, parts.oneSide), degrees(parts.other, parts.otherSide)];
  const [isOneEastward, isOtherEastward] = [parts.oneSide, parts.otherSide].map((side) => ["E", "W"].includes(side));
  if (angles.includes(null) || (parts.oneSide && isOneEastward === isOtherEastward)) return null;
  return isOneEastward ? angles.reverse() : angles;
}

function degrees(text, side) {
  const [isRead, sign, whole, minutes, seconds] = ANGLE.exec(text.trim()) ?? [];
  const hasInnerFraction = (minutes && whole.includes(".")) || (seconds && minutes.includes("."));
  if (!isRead || (sign && side) || hasInnerFraction || minutes >= 60 || seconds >= 60) return null;
  const size = +whole + (minutes ?? 0) / 60 + (seconds ?? 0) / 3600;
  return sign === "-" || side === "S" || side === "W" ? -size : size;
}

// Bearings and ranges between `{lat, lon}` places, on the sphere that contest logs use.

const EARTH_RADIUS_KM = 6371;
const RADIANS = Math.PI / 180;
const { sin, cos, asin, atan2, hypot } = Math;

export function course(from, to) {
  const [here, there, east] = [from.lat, to.lat, to.lon - from.lon].map((deg) => deg * RADIANS);
  const eastward = cos(there) * sin(east);
  const northward = cos(here) * sin(there) - sin(here) * cos(there) * cos(east);
  const upward = sin(here) * sin(there) + cos(here) * cos(there) * cos(east);
  return {
    bearingDeg: (atan2(eastward, northward) / RADIANS + 360) % 360,
    rangeKm: EARTH_RADIUS_KM * atan2(hypot(eastward, northward), upward),
  };
}

/** Returns the place at a bearing and range, as Leaflet's `[lat, lon]`. */
export function placeToward({ lat, lon }, bearingDeg, rangeKm) {
  const [here, bearing, arc] = [lat * RADIANS, bearingDeg * RADIANS, rangeKm / EARTH_RADIUS_KM];
  const there = asin(sin(here) * cos(arc) + cos(here) * sin(arc) * cos(bearing));
  const east = atan2(sin(bearing) * sin(arc) * cos(here), cos(arc) - sin(here) * sin(there));
  return [there / RADIANS, lon + east / RADIANS];
}

/** The places at one range all round. */
export const ringAround = (centre, rangeKm) =>
  Array.from({ length: 121 }, (_, step) => placeToward(centre, 3 * step, rangeKm));

export const bearingText = (deg) => `${String(Math.round(deg) % 360).padStart(3, "0")}°`;
