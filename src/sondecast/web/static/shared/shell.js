// The header's settings, and the links between pages.

import { byId, fill, h, segmented } from "./dom.js";
import { LANGUAGE_NAMES, language, tr } from "./language.js";
import { address, languages, setTitle } from "./links.js";
import {
  CHOICES,
  linkPreferences,
  linkedPreferences,
  onPreferenceChange,
  preference,
  setLanguage,
  setPreference,
} from "./preferences.js";

const TITLES = { units: tr("Units"), clock: tr("Clock"), theme: tr("Theme") };

function languageChoice() {
  const option = (value) => h("option", { value, lang: value, selected: value === language }, LANGUAGE_NAMES[value]);
  const onchange = ({ target }) => setLanguage(target.value);
  const select = h("select", { class: "field", name: "lang", onchange }, languages.map(option));
  return languages.length > 1 && h("label", { class: "choice language" }, h("span", {}, tr("Language")), select);
}

function openSettings() {
  const choice = ([name, labels]) => {
    const choose = (value) => setPreference(name, value);
    const options = Object.entries(labels);
    return segmented(name, TITLES[name], options, preference(name), choose, { showLegend: true });
  };
  byId("translated").hidden = language === "en";
  fill(byId("settings-choices"), languageChoice(), Object.entries(CHOICES).map(choice));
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
setTitle(tr(document.documentElement.dataset.title));
linkPreferences();
carryPreferences();
