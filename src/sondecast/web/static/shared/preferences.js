// Units, clock and theme: from the link if it says, else as last chosen on this device.

import { tr } from "./language.js";
import { setView, viewValue, viewValues } from "./links.js";

/** Each preference's values, with their labels. The first is the usual one. */
export const CHOICES = {
  units: { metric: "m, km/h", imperial: "ft, mph" },
  clock: { local: tr("Local time"), utc: "UTC" },
  theme: { auto: tr("Automatic"), light: tr("Light"), dark: tr("Dark") },
};

const usual = (name) => Object.keys(CHOICES[name])[0];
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
  const choices = Object.keys(CHOICES[name]);
  return [viewValue(name), recall(name)].find((each) => choices.includes(each)) ?? choices[0];
}

export function setPreference(name, value) {
  remember(name, value);
  setView({ [name]: value === usual(name) ? null : value });
  announce(name);
}

/** Puts the remembered units and clock in the link, so that it shows another reader the same. */
export function linkPreferences() {
  const unusual = ["units", "clock"].filter((name) => preference(name) !== usual(name));
  setView(Object.fromEntries(unusual.map((name) => [name, preference(name)])));
}

/** Those that the link holds, to pass on in links to other pages. */
export const linkedPreferences = () => viewValues([...Object.keys(CHOICES), "lang"]);

/** Loads the page again, in another language. */
export function setLanguage(language) {
  remember("lang", language);
  setView({ lang: language });
  location.reload();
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
