// Just enough of a browser for the pages' modules to load. Import this before them.

import { readFileSync } from "node:fs";

const STATIC = new URL("../../../src/sondecast/web/static/", import.meta.url);
const stored = new Map();

Object.assign(globalThis, {
  window: { localStorage: { getItem: (key) => stored.get(key) ?? null, setItem: stored.set.bind(stored) } },
  location: new URL("https://club.example/forecast/launch/"),
  history: { replaceState: (_state, _title, url) => (location.href = url) },
  // One message is translated, to show which stored texts are looked up.
  sondecastMessages: { "The local model": "Das lokale Modell" },
  matchMedia: () => ({ matches: false, addEventListener() {} }),
  document: {
    documentElement: { dataset: { root: "../", server: "true", makesMap: "true", overdueHours: '{"fine": 4, "gfs": 17}' } },
    getElementById: () => null,
  },
});

/** Imports a module by its path under `static/`. */
export const load = (path) => import(new URL(path, STATIC));

export const staticJson = (path) => JSON.parse(readFileSync(new URL(path, STATIC)));

/** What test_scripts.py worked out with Python's own code and libraries. */
export const fromPython = JSON.parse(readFileSync(process.env.VALUES_FROM_PYTHON));

/** Opens a link on a device that remembers some choices. */
export function open(query = "", remembered = {}) {
  location.search = query;
  stored.clear();
  for (const [key, value] of Object.entries(remembered)) {
    stored.set(`sondecast.${key}`, JSON.stringify(value));
  }
}

export function setClock(isoText) {
  Date.now = () => Date.parse(isoText);
}

export const withPlainSpaces = (text) => text.replaceAll("\u00a0", " ");
