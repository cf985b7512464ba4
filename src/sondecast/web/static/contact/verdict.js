// The mechanism, the evidence for it, and the loss by each way that was open.

import { MECHANISMS, colourOf, mechanismName } from "../contacts/wording.js";
import { h } from "../shared/dom.js";
import { number } from "../shared/format.js";

const MEANINGS = {
  "line-of-sight": "The two antennas could see each other.",
  diffraction: "The signal bent over the hills or the Earth’s bulge.",
  troposcatter: "Turbulent air that both stations could see scattered a little of the signal.",
  duct: "A layer of air trapped the signal, and led it round the Earth’s curve.",
  "rain-scatter": "Rain that both stations could see reflected the signal.",
  unknown: "What is known is not enough to say how it happened.",
};
const TONES = { high: "tone-good", medium: "tone-accent", low: "tone-warn" };
// A bar is empty at this much more loss than the best way's.
const SPAN_DB = 60;

export function verdict(contact, why) {
  const { mechanism, confidence } = contact;
  const isSure = confidence && mechanism !== "unknown";
  const chip = isSure && h("span", { class: `chip ${TONES[confidence]}` }, `${confidence} confidence`);
  const heading = h("div", { class: "row" }, h("h2", {}, mechanismName(mechanism)), chip);
  if (!why || !MEANINGS[mechanism]) return [heading, h("p", {}, lack(contact))];
  return [
    h("div", {}, heading, h("p", { class: "muted" }, MEANINGS[mechanism])),
    h("ul", { class: "evidence" }, why.evidence.map((sentence) => h("li", {}, sentence))),
    losses(Object.entries(why.lossesDb)),
    isSure && h("p", { class: "muted small" }, "An inference: nobody has measured how often it is right."),
  ];
}

function lack({ mechanism, station, worked }) {
  const code = (text) => h("code", {}, text);
  if (mechanism !== "no-locator") {
    const ways = ["The service fetches its weather in the background, or ", code("sondecast contacts enrich")];
    return [ways, " does so now."];
  }
  return [
    !worked.locator && `The log does not say where ${worked.call} was, so there is no path to explain. `,
    !station.locator && ["It has no locator for its own station; import it again with ", code("--locator"), "."],
  ];
}

function losses(entries) {
  if (entries.length < 2) return null;
  const leastDb = Math.min(...entries.map(([, db]) => db));
  const row = ([name, db]) => {
    const width = `${100 * Math.max(0.01, 1 - (db - leastDb) / SPAN_DB)}%`;
    const bar = h("span", { class: "signal", style: { ...colourOf(name), width } });
    return [h("dt", {}, MECHANISMS[name]), h("dd", {}, h("span", {}, bar), `${number(db)}\u00a0dB`)];
  };
  const caption = h("h3", {}, "Signal by each way ", h("span", { class: "muted small" }, "The figure is its loss."));
  return h("div", {}, caption, h("dl", { class: "losses" }, entries.sort((a, b) => a[1] - b[1]).map(row)));
}
