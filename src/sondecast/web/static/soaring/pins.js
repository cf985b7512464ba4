// How a launch's verdict looks on a map. Each kind differs by its shape too.

import { h } from "../shared/dom.js";
import { tr } from "../shared/language.js";

export const KINDS = {
  thermals: tr("Good hours"),
  over: tr("Hazards, and no good hours"),
  quiet: tr("No thermals, or not known"),
};

export function kindOf({ outline }) {
  if (outline?.goodHours) return "thermals";
  return outline?.steps.some((step) => step.hazards.length) ? "over" : "quiet";
}

export const pinKey = () =>
  Object.entries(KINDS).map(([kind, words]) => h("span", {}, h("i", { class: `pin pin-${kind}` }), words));
