// The ways of propagation, for a path, a station's coverage and a contact.

import { tr } from "./language.js";

export const MECHANISM_NAMES = {
  "line-of-sight": tr("Line of sight"),
  diffraction: tr("Diffraction"),
  troposcatter: tr("Troposcatter"),
  duct: tr("Duct"),
  "rain-scatter": tr("Rain scatter"),
};

/** Words that follow a margin. */
export const BY_MECHANISM = {
  "line-of-sight": tr("by line of sight"),
  diffraction: tr("by diffraction"),
  troposcatter: tr("by troposcatter"),
  duct: tr("by duct"),
  "rain-scatter": tr("by rain scatter"),
};
