// Whose score is shown: a station's on the ground, or one's on a hill, in the duct.

import { onChange, state, update, whenNew } from "../map/state.js";
import { byId, h, refill, segmented } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { tr, trParts } from "../shared/language.js";
import { setView, viewValue } from "../shared/links.js";

const CHOICES = [["ground", tr("On the ground")], ["hill", tr("On a hill")]];
const HINTS = {
  ground: tr("A duct overhead adds little."),
  hill: tr("Both stations in the duct. Click a place for the height needed."),
};
const WORTH_A_CLIMB = 5;
// From here up the path is in sight, so no duct counts and there is no picture for hills.
const IN_SIGHT_FROM_MHZ = 70_000;

Object.assign(state, { height: viewValue("height") === "hill" ? "hill" : "ground" });

export const isOnHill = () => state.height === "hill";

function chooseHeight(height) {
  setView({ height: height === "hill" ? height : null });
  update({ height });
}

/** The name of the picture to lay over a band's own, if one is wanted. */
export const hillPicture = (band) => (isOnHill() && band.frequencyMhz < IN_SIGHT_FROM_MHZ ? `${band.name}-hill` : null);

/** A band's score, terms and reasons in one hour, for the chosen height. */
export function rating(hour, name) {
  const ground = hour?.bands[name];
  return (isOnHill() && ground?.onHill) || ground;
}

/** Says what height the hill's score needs, with a button for the other score. */
export function heightNote(hour) {
  const { score, onHill } = hour.bands[state.band];
  if (!onHill) return isOnHill() && score !== null && h("p", { class: "muted small", id: "height-note" }, tr("No duct here is worth a climb, so this is the score on the ground."));
  if (!isOnHill() && onHill.score < score + WORTH_A_CLIMB) return null;
  const { height } = units();
  const values = {
    height: h("strong", {}, height.text(onHill.heightM)),
    altitude: height.text(10 * Math.round((hour.groundM + onHill.heightM) / 10)),
    score: isOnHill() ? score : onHill.score,
  };
  const [other, label, text] = isOnHill()
    ? ["ground", tr("Show the ground"), trParts("Height needed: {height} above the model’s ground, or {altitude} above the sea. On the ground it scores {score}.", values)]
    : ["hill", tr("Show that score"), trParts("On a hill it scores {score}. That needs {height} above the model’s ground, or {altitude} above the sea.", values)];
  const button = h("button", { class: "button", type: "button", "data-key": "height", onclick: () => chooseHeight(other) }, label);
  return h("p", { class: "notice small height-note", id: "height-note" }, h("span", {}, text), button);
}

export function startHeight() {
  const draw = whenNew((height) =>
    refill(byId("height"), segmented("height", tr("Your station"), CHOICES, height, chooseHeight, { showLegend: true }), h("p", { class: "muted small" }, HINTS[height])),
  );
  onChange(() => draw(state.height));
}
