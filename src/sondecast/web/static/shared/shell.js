// The header's settings, and the links between pages.

import { byId, fill, segmented } from "./dom.js";
import { capitalised } from "./format.js";
import { address } from "./links.js";
import {
  CHOICES,
  linkPreferences,
  linkedPreferences,
  onPreferenceChange,
  preference,
  setPreference,
} from "./preferences.js";

function openSettings() {
  const choice = ([name, labels]) => {
    const choose = (value) => setPreference(name, value);
    const options = Object.entries(labels);
    return segmented(name, capitalised(name), options, preference(name), choose, { showLegend: true });
  };
  fill(byId("settings-choices"), Object.entries(CHOICES).map(choice));
  byId("settings").showModal();
}

function carryPreferences() {
  for (const link of document.querySelectorAll(".masthead a")) {
    link.href = address(link.href, linkedPreferences());
  }
}

byId("open-settings").addEventListener("click", openSettings);
addEventListener("click", ({ target }) => target.matches?.("dialog.sheet") && target.close());
onPreferenceChange(carryPreferences);
linkPreferences();
carryPreferences();
