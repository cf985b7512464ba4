// The chosen model's day in words, and the folded sections that fetch nothing until opened.

import { bulletList, byId, fill, h } from "../shared/dom.js";
import { tr, trc, trn } from "../shared/language.js";
import { loadInto } from "../shared/loading.js";
import { age, ageText, freshness, notice, runName } from "../soaring/days.js";
import { fetchWindgram, keyMarks, showLessons } from "../soaring/windgram.js";
import { figures, noteChips } from "../soaring/wording.js";

const TOPICS = [
  [tr("Thermals"), ["thermalWindow", "quietDay", "bestHours", "liftCeiling", "crossCountry"]],
  [tr("Wind"), ["windSummary", "windDirection", "bandShear", "windLimits", "windExceedance"]],
  [tr("Hazards"), ["hiddenHazard"]],
  [tr("Rain and storms"), ["capTiming", "convectiveDay", "rain"]],
];
// These stand beside the ensemble's bands.
export const ENSEMBLE_KINDS = ["percentileCrossing", "ensembleMembership"];

export function runLine({ run, members }) {
  const size = members && trn("{count}\u00a0member", "{count}\u00a0members", members);
  return [tr("Run of {time}", { time: runName(run) }), ageText(run), size].filter(Boolean).join(" · ");
}

export function runNotices(model, isPastDay, showNewest) {
  const { run, isTorn, isEarlierRun } = model;
  const state = isEarlierRun ? "current" : freshness(run);
  const facts = { model: run.label, time: runName(run), duration: age(run) };
  const back =
    showNewest &&
    h("button", { class: "link", type: "button", onclick: showNewest }, tr("Show the newest"));
  return [
    isPastDay && notice("bad", tr("This day has passed"), tr("This is what was forecast for it.")),
    isEarlierRun && notice("warn", tr("An earlier run"), tr("It is from {time}.", facts), " ", back),
    state === "stale" &&
      notice("bad", trc("a model’s run", "Stale"), tr("This run of {model} is {duration} old. Do not plan on it.", facts)),
    state === "late" && notice("warn", tr("A newer run is overdue"), tr("This one is {duration} old.", facts)),
    isTorn &&
      notice(
        "warn",
        trc("files from different runs", "Torn"),
        tr("This launch’s file is from the run of {time}, and {model}’s manifest names another. An update may be under way.", facts),
      ),
  ];
}

export function numbers(model) {
  const fact = ({ title, value, detail, standsOut }) =>
    h(
      "div",
      { class: standsOut ? "fact tone-bad" : "fact" },
      h("dt", {}, title),
      h("dd", {}, h("strong", {}, value), h("span", {}, detail)),
    );
  return [figures(model.outline), h("dl", { class: "facts" }, model.facts.map(fact))];
}

export function summary(model) {
  return [
    h("ul", { class: "chips" }, noteChips(model.outline)),
    h(
      "div",
      {},
      // On a day with hazards, the height of the lift is not what matters most.
      h("p", { class: model.alert ? "" : "headline" }, model.headline),
      h("p", { class: "muted small", id: "run-line" }, runLine(model)),
    ),
    model.warnings.map((words) => h("p", { class: "notice tone-warn small" }, words)),
  ];
}

export function reasonLists({ reasons }) {
  const placed = [...TOPICS.flatMap(([, kinds]) => kinds), ...ENSEMBLE_KINDS];
  const groups = [
    ...TOPICS.map(([title, kinds]) => [title, reasons.filter(({ kind }) => kinds.includes(kind))]),
    [trc("heading of other reasons", "Also"), reasons.filter(({ kind }) => !placed.includes(kind))],
  ];
  const topic = ([title, its]) => {
    const list = bulletList({ class: "reasons" }, its.map(({ text }) => text));
    return its.length > 0 && h("div", { class: "topic" }, h("h3", {}, title), list);
  };
  return groups.map(topic);
}

// The sections that fetch nothing until they are opened.

const GALLERY_WIDTH_PX = 380;

function galleryItem(model, chartUrl) {
  const holder = h("div");
  const ask = () => fetchWindgram(chartUrl(model, GALLERY_WIDTH_PX));
  loadInto(holder, tr("the windgram"), ask, ({ picture }) => picture);
  const caption = [h("h3", {}, model.run.label), h("p", { class: "muted small" }, runLine(model))];
  return h("figure", {}, h("figcaption", {}, caption), holder);
}

export function offerGallery(models, chartUrl) {
  const fold = byId("all-windgrams");
  fold.hidden = models.length < 2;
  fold.ontoggle = () =>
    fill(byId("gallery"), fold.open && models.map((model) => galleryItem(model, chartUrl)));
  fold.ontoggle();
}

export function offerGuide() {
  const open = () => {
    const lessons = h("div");
    fill(byId("guide-parts"), keyMarks(), lessons);
    showLessons(lessons);
  };
  byId("guide").addEventListener("toggle", open, { once: true });
}
