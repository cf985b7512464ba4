// The header's settings, and the links between pages.

import { byId, fill, segmented } from "./dom.js";
import { address } from "./links.js";
import {
  linkPreferences,
  linkedPreferences,
  onPreferenceChange,
  preference,
  setPreference,
} from "./preferences.js";

const SETTINGS = [
  [
    "units",
    "Units",
    [
      ["metric", "m, km/h"],
      ["imperial", "ft, mph"],
    ],
  ],
  [
    "clock",
    "Clock",
    [
      ["local", "Local time"],
      ["utc", "UTC"],
    ],
  ],
  [
    "theme",
    "Theme",
    [
      ["auto", "Automatic"],
      ["light", "Light"],
      ["dark", "Dark"],
    ],
  ],
];

function openSettings() {
  const choice = ([name, legend, options]) =>
    segmented(name, legend, options, preference(name), (value) => setPreference(name, value), {
      showLegend: true,
    });
  fill(byId("settings-choices"), SETTINGS.map(choice));
  byId("settings").showModal();
}

function carryPreferences() {
  for (const link of document.querySelectorAll(".masthead a")) {
    link.href = address(link.href.split("?")[0], linkedPreferences());
  }
}

byId("open-settings").addEventListener("click", openSettings);
addEventListener("click", ({ target }) => target.matches?.("dialog.sheet") && target.close());
onPreferenceChange(carryPreferences);
linkPreferences();
carryPreferences();
