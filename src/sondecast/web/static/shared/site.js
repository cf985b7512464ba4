// What the page knows of the site that it is part of.

const facts = document.documentElement.dataset;
const root = new URL(facts.root, location.href);

/** False in a static export, where only files exist and a query string changes nothing. */
export const hasServer = facts.server === "true";

/** False when the operator has turned the propagation forecast off. */
export const makesMap = facts.makesMap === "true";

/** The operator's tile layer, or null. The credit is plain text. */
export const tiles = facts.tiles ? { address: facts.tiles, credit: facts.tilesCredit } : null;

/** A URL from the site's root. Parameters that are null, undefined or empty are left out. */
export function address(path, parameters = {}) {
  const url = new URL(path, root);
  for (const [name, value] of Object.entries(parameters)) {
    if ((value ?? "") !== "") url.searchParams.set(name, value);
  }
  return url.href;
}

export function markSynthetic(isSynthetic) {
  document.getElementById("synthetic").hidden = !isSynthetic;
}
