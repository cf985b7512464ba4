// The colours of coverage’s margins, and their legend.

import { legend } from "../map/colours.js";
import { h } from "../shared/dom.js";
import { tr, trc } from "../shared/language.js";
import { theme } from "../shared/preferences.js";

// Greys where no contact can be made. Then lightness runs one way, for colour-blind readers.
const EDGES_DB = [-10, 0, 10, 20, 30, 45, 60];
export const SHADES = {
  light: ["#e2e5e9", "#c6cbd2", "#fde98a", "#b9e08e", "#72c7b0", "#4aa8d4", "#5583d6", "#7a5cc4"],
  dark: ["#20262e", "#39424d", "#3b4a8f", "#2b7296", "#23998a", "#6bb85a", "#d6cf3e", "#fbf3b0"],
};

export const shadeOf = (db) => (db === null ? null : EDGES_DB.filter((edge) => db >= edge).length);

export function marginScale() {
  const colours = SHADES[theme()];
  const label = (db) => h("b", {}, db > 0 ? `+${db}` : `${db}`.replace("-", "−"));
  const parts = [[h("span", {}, trc("no contact", "none")), [colours[0]]], ...EDGES_DB.map((db, at) => [label(db), [colours[at + 1]]])];
  return legend("margin", tr("Margin in dB. The line is standard air’s reach"), parts);
}
