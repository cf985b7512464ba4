// Units, clock and theme: from the link if it says, else as last chosen on this device.

import { setView, viewValue } from "./links.js";

const CHOICES = {
  units: ["metric", "imperial"],
  clock: ["local", "utc"],
  theme: ["auto", "light", "dark"],
};

const listeners = [];
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const THIS_TAB = "sessionStorage";

export function recall(key, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(`sondecast.${key}`));
  } catch {
    return null;
  }
}

export function remember(key, value, storage = "localStorage") {
  try {
    window[storage].setItem(`sondecast.${key}`, JSON.stringify(value));
  } catch {
    // Without storage, a choice lasts as long as the link that holds it.
  }
}

export function preference(name) {
  const choices = CHOICES[name];
  return [viewValue(name), recall(name)].find((each) => choices.includes(each)) ?? choices[0];
}

export function setPreference(name, value) {
  remember(name, value);
  setView({ [name]: value === CHOICES[name][0] ? null : value });
  announce(name);
}

/** Puts the remembered units and clock in the link, so that it shows another reader the same. */
export function linkPreferences() {
  const unusual = ["units", "clock"].filter((name) => preference(name) !== CHOICES[name][0]);
  setView(Object.fromEntries(unusual.map((name) => [name, preference(name)])));
}

/** Those that the link holds, to pass on in links to other pages. */
export function linkedPreferences() {
  return Object.fromEntries(Object.keys(CHOICES).map((name) => [name, viewValue(name)]));
}

/** "light" or "dark", with "auto" resolved. */
export function theme() {
  const chosen = preference("theme");
  if (chosen !== "auto") return chosen;
  return systemIsDark.matches ? "dark" : "light";
}

/** The listener gets the name of the preference that changed. */
export function onPreferenceChange(listener) {
  listeners.push(listener);
}

function announce(name) {
  document.documentElement.dataset.theme = theme();
  for (const listener of listeners) listener(name);
}

systemIsDark.addEventListener("change", () => announce("theme"));
