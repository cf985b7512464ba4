// The Maidenhead grid: fields, squares or subsquares, whichever has room for its name.

import { writeWithHalo } from "./basemap.js";
import { locatorOf, squareHeightDeg } from "./places.js";

const NARROWEST_PX = { ruled: 20, named: 60 };

function edges(from, to, stepDeg) {
  const first = Math.floor(from / stepDeg);
  const count = Math.ceil(to / stepDeg) - first + 1;
  return Array.from({ length: count }, (_, step) => (first + step) * stepDeg);
}

export function paintGrid(context, view) {
  const { bounds } = view;
  const levels = [1, 2, 3].map((pairs) => {
    const heightDeg = squareHeightDeg(pairs);
    return { pairs, heightDeg, widthPx: (2 * heightDeg * view.worldPx) / 360 };
  });
  const ruled = levels.filter(({ widthPx }) => widthPx >= NARROWEST_PX.ruled);
  const named = levels.findLast(({ widthPx }) => widthPx >= NARROWEST_PX.named);
  for (const level of ruled) {
    const { pairs, heightDeg } = level;
    const lons = edges(bounds.getWest(), bounds.getEast(), 2 * heightDeg);
    const lats = edges(bounds.getSouth(), bounds.getNorth(), heightDeg);
    context.fillStyle = view.colour(level === ruled.at(-1) ? "grid-fine" : "grid");
    for (const lon of lons) context.fillRect(Math.round(view.x(lon)), 0, 1, view.height);
    for (const lat of lats) context.fillRect(0, Math.round(view.y(lat)), view.width, 1);
    if (level !== named) continue;
    context.font = view.font(pairs === 1 ? "600 13px" : "500 9px");
    Object.assign(context, { textAlign: "left", textBaseline: "top", globalAlpha: 0.7 });
    for (const lon of lons) {
      for (const lat of lats) {
        const name = locatorOf(lat - heightDeg / 2, lon + heightDeg, pairs);
        const [x, y] = [view.x(lon) + 4, view.y(lat) + 4];
        if (!view.claim(x, y, 7 * name.length, 10)) continue;
        writeWithHalo(context, view, name, x, y, "grid-name");
      }
    }
    context.globalAlpha = 1;
  }
}
