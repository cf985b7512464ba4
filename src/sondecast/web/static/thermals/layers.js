// The layers that a pilot can choose, and how their colours and legends read.

import { channels, colourText, legend } from "../map/colours.js";
import { h } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { tr, withOwnMarks } from "../shared/language.js";
import { theme } from "../shared/preferences.js";

/** Each has its `pictures`, the lowest first, if they are not one of its own name. */
export const LAYERS = {
  distance: { label: tr("Distance"), help: tr("The whole day, out and back: an estimate") },
  thermals: { label: tr("Thermals"), help: tr("How fast the air rises, before your sink") },
  top: { label: tr("Top of lift"), help: tr("Above the sea") },
  height: { label: tr("Working height"), help: tr("The top of lift above the ground") },
  cumulus: { label: tr("Cumulus"), help: tr("Their base; blue and overdeveloped areas") },
  cloud: { label: tr("Cloud and rain"), help: tr("What shades the ground"), pictures: ["cloud", "rain"] },
  shear: { label: tr("Buoyancy/shear"), help: tr("Under 5, wind breaks thermals up") },
  convergence: { label: tr("Convergence"), help: tr("Where winds meet, and the air rises") },
};

export const picturesOf = (layer) => LAYERS[layer].pictures ?? [layer];

// By night the colours keep their hues and their order, and only lose their glare.
const NIGHT = { ground: channels("#0e1216"), share: 0.28 };

export function themed(colour) {
  if (theme() !== "dark") return colour;
  return colourText(channels(colour).map((it, at) => it + NIGHT.share * (NIGHT.ground[at] - it)));
}

const FIXED_SYMBOLS = { percent: "%", ratio: "" };

export const symbolOf = ({ quantity }) => units()[quantity]?.symbol ?? FIXED_SYMBOLS[quantity] ?? "";

/** The lowest value of each shade, in the reader's units. */
export const labelsOf = (scale) => (scale.labels[symbolOf(scale)] ?? Object.values(scale.labels)[0] ?? []).map(withOwnMarks);

const MOST_LABEL_LETTERS = 44;

/** A legend of the manifest: its scale, and its marks. */
export function legendOf(name, scale, title = tr(scale.title)) {
  const labels = labelsOf(scale);
  const every = Math.ceil(labels.join(" ").length / MOST_LABEL_LETTERS);
  const part = ({ colour }, at) => [h("b", { class: at % every ? "unseen" : null }, labels[at]), [themed(colour)]];
  const mark = ({ label, colour }) => h("span", { class: "legend-mark" }, h("i", { style: { background: themed(colour) } }), tr(label));
  const heading = h("span", {}, [title, symbolOf(scale)].filter(Boolean).join(", "));
  return legend(name, [heading, scale.marks.map(mark)], scale.shades.map(part));
}
