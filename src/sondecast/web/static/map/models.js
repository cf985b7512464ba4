// The models behind a map: where each is, what it is called, how old it is, and whom to credit.

import { credits } from "../shared/credits.js";
import { byId, fill, h } from "../shared/dom.js";
import { HOUR_MS, duration, utcTime } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { endMs, layersOf } from "./hours.js";
import { boxesMeet } from "./places.js";
import { hours, notify, onChange, shown, state, whenNew } from "./state.js";

const everyLayer = (manifest) => manifest?.hours.flatMap(layersOf) ?? [];

/** A layer's model, with its `label` and any `caveat` in the reader's language. */
export function modelOf(manifest, { model: slug, levels }) {
  // Local files may be on either kind of level, and are then listed twice.
  const listed = manifest.models?.filter((it) => it.slug === slug) ?? [];
  const model = listed.find((it) => it.levels === levels) ?? listed[0] ?? unlistedModel(slug, levels);
  const label = tr(model.label);
  const caveats = { thinDucts: tr("{label} is read on pressure levels, which are too far apart to show thin ducts.", { label }) };
  return { ...model, label, caveat: caveats[model.caveat] ?? null };
}

/** The first release's manifests, which are all of the radio map, list no models. */
function unlistedModel(slug, levels) {
  const label = slug.replace("-native", "").toUpperCase();
  return { slug, levels, label, caveat: levels === "pressure" ? "thinDucts" : null };
}

/** The operator's area, else that of the last hour. */
export const openingArea = (manifest) => manifest?.hours.length ? (manifest.area ?? manifest.hours.at(-1).imageBounds) : null;

export const hasPlace = (manifest, { lat, lon }) =>
  everyLayer(manifest).some(({ imageBounds }) => boxesMeet(imageBounds, [lon, lat, lon, lat]));

/** An hour's finest layer that reaches into a box. */
export const finestIn = (hour, box) => layersOf(hour).find(({ imageBounds }) => boxesMeet(imageBounds, box));

export const runName = (referenceTime) => tr("{hour}Z run", { hour: utcTime(referenceTime).slice(0, 2) });

/** Whether a run is older than its own model's timetable explains. The operator's files have none. */
const isOverdue = ({ slug }, referenceTime, nowMs) =>
  nowMs - Date.parse(referenceTime) > (state.overdueHours[slug] ?? Infinity) * HOUR_MS;

/** What the key says of a layer: `{name, facts, caveat, overdue}`. The last two may be absent. */
export function described(manifest, layer, nowMs) {
  const model = modelOf(manifest, layer);
  const age = (referenceTime) => duration(nowMs - Date.parse(referenceTime));
  const runs = everyLayer(manifest).filter((it) => it.model === layer.model).map((it) => it.referenceTime);
  const newest = runs.sort().at(-1);
  const cellKm = layer.cellKm ?? model.cellKm;
  const facts = [
    cellKm && `${Math.round(cellKm)}\u00a0km`,
    `${runName(layer.referenceTime)}, ${tr("{duration} old", { duration: age(layer.referenceTime) })}`,
    layer.stepAt && tr("step of {time} UTC", { time: utcTime(layer.stepAt) }),
  ];
  return {
    name: model.label,
    facts: facts.filter(Boolean).join(" · "),
    caveat: model.caveat,
    overdue: isOverdue(model, newest, nowMs)
      ? tr("{model} is overdue: its newest run here is {duration} old.", { model: model.label, duration: age(newest) })
      : null,
  };
}

/** Names the models that `modelsIn(box)` finds in view, in a key over the map. `warning` is the page's own, if any. */
export function startModelKey(modelsIn, warning) {
  const draw = whenNew((json) => {
    const row = ({ name, facts, caveat, overdue }) =>
      h("li", { class: overdue && "is-overdue" }, h("b", {}, name), ` ${facts}`, caveat && h("em", {}, caveat));
    fill(byId("model-key"), JSON.parse(json).map(row));
  });
  const drawCredits = whenNew((manifest) => {
    fill(byId("model-credits"), credits(manifest?.models).map((credit) => [credit, " · "]));
  });
  onChange(() => {
    const isSeen = (layer) => modelsIn(state.view).includes(layer.model);
    const seen = layersOf(shown().hour).filter(isSeen).map((layer) => described(state.manifest, layer, Date.now()));
    draw(JSON.stringify(seen));
    // A map that is stale or has run out says so itself.
    const isWarnedOf = seen.length > 0 && (endMs(hours().at(-1)) <= Date.now() || warning?.(hours(), Date.now()));
    notify("overdue", !isWarnedOf && seen.map(({ overdue }) => overdue).filter(Boolean).join(" "), { tone: "warn" });
    drawCredits(state.manifest);
  });
}
