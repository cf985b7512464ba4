// What the page knows of its site, and the addresses and links within it.

const facts = document.documentElement.dataset;
const root = new URL(facts.root, location.href);

/** False in a static export, where only files exist and a query string changes nothing. */
export const hasServer = facts.server === "true";

/** Those that this site can be read in. */
export const languages = (facts.languages ?? "en").split(" ");

/** On a map's page: the map's folder, which also names its routes and events. */
export const { mapFolder } = facts;

/** False when the operator has turned off this page's map, or else the propagation forecast. */
export const makesMap = facts.makesMap === "true";

/** On a map's page: by model, the age in hours at which its newest run is overdue. */
export const overdueHours = JSON.parse(facts.overdueHours || "{}");

/** The operator's tile layer, or null. The credit is plain text. */
export const tiles = facts.tiles ? { address: facts.tiles, credit: facts.tilesCredit } : null;

/** A URL from the site's root. Parameters that are null, undefined or empty are left out. */
export function address(path, parameters = {}) {
  const url = new URL(path, root);
  for (const [name, value] of Object.entries(parameters)) {
    if ((value ?? "") === "") url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url.href;
}

export function setTitle(title) {
  document.title = `${title} · ${facts.siteName}`;
}

export function markSynthetic(isSynthetic) {
  document.getElementById("synthetic").hidden = !isSynthetic;
}

// The view lives in the query string, so that a link shows what its sender saw.

export function viewValue(name) {
  return new URLSearchParams(location.search).get(name);
}

export const viewValues = (names) => Object.fromEntries(names.map((name) => [name, viewValue(name)]));

/** The link as it came, before any script added to it. */
export const openedWith = new URLSearchParams(location.search);

const RETRY_MS = 2000;
let refused = {};

/** Null or "" removes a parameter. `push` makes a step that the back button undoes. */
export function setView(changes, { push = false } = {}) {
  const all = { ...refused, ...changes };
  const url = address(location.href, all);
  refused = {};
  if (url === location.href) return;
  try {
    history[push ? "pushState" : "replaceState"](null, "", url);
  } catch {
    // Safari throws when a drag changes the address too often.
    refused = all;
    setTimeout(() => setView({}), RETRY_MS);
  }
}

/** After the back or forward button. */
export function onViewChange(listener) {
  addEventListener("popstate", listener);
}
