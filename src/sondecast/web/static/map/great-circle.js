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

/** As Leaflet's `[lat, lon]`. */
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
