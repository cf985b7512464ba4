// How old the map is, and how the service that makes it is getting on.

import { byId, fill, h } from "../shared/dom.js";
import { ago, capitalised, duration, utcTime } from "../shared/format.js";
import { tr, trn } from "../shared/language.js";
import { address, hasServer, makesMap } from "../shared/links.js";
import { latestOnly } from "../shared/loading.js";
import { linkedPreferences } from "../shared/preferences.js";
import { ageLabel, currentHour, endMs, dayAndTimeText, hoursFromNow, validMs } from "./hours.js";
import { runName } from "./models.js";
import { fetchStatus, hours, notify, shown, state, update, whenNew } from "./state.js";

const UNDER_WAY = ["running", "queued", "retrying", "late", "ahead"];
// The soaring map comes with the launches' builds, and so has no sweeps of its own.
const isSwept = (mapName) => mapName !== "thermals";

const latest = latestOnly();
let status = null;

export function refreshStatus() {
  if (!hasServer) return;
  const take = (answer) => {
    status = answer;
    update();
  };
  latest(fetchStatus(), take, () => take({ service: "unreachable" }));
}

function sweepChip({ model, label, referenceTime, hours: steps }, gaps) {
  const run = [label, runName(referenceTime)].filter(Boolean).join(" ");
  const having = (...states) => steps.filter((step) => states.includes(step.state)).length;
  const progress = trn("{run}: {done} of {count} hour", "{run}: {done} of {count} hours", steps.length, { run, done: having("published") });
  const failed = having("failed");
  if (failed) {
    const reason = gaps.findLast((gap) => gap.model === model && gap.referenceTime === referenceTime)?.reason;
    return { tone: "warn", text: trn("{progress}, {count} failed", "{progress}, {count} failed", failed, { progress }), detail: reason, steps };
  }
  if (having("retrying")) return { tone: "warn", text: tr("{progress}, retrying", { progress }), steps };
  if (having("late") && !having("running", "queued")) {
    return { tone: "accent", text: tr("{progress}, waiting for the rest", { progress }), steps };
  }
  if (having(...UNDER_WAY)) return { tone: "accent", text: tr("Updating {progress}", { progress }), steps };
  return { tone: "good", text: tr("{run} complete", { run }) };
}

/** Returns what the chips say, each as `{tone, text, detail, steps}`: one for each model, if all is well. */
export function serviceChips(status, manifest, mapName) {
  const trouble = serviceChip(status, manifest, isSwept(mapName) ? "map" : "soaring");
  if (trouble) return [trouble];
  if (manifest && !isSwept(mapName)) return [{ tone: "good", text: tr("Last published {ago}", { ago: ago(manifest.generatedAt) }) }];
  const chips = status.sweeps.filter(({ map }) => map === mapName).map((sweep) => sweepChip(sweep, status.gaps));
  return chips.length ? chips : [{ tone: "accent", text: tr("Waiting for the first run") }];
}

function serviceChip(status, manifest, topic) {
  const age = manifest && ago(manifest.generatedAt);
  if (!hasServer) return { tone: "quiet", text: age ? tr("Static copy, made {ago}", { ago: age }) : tr("Static copy") };
  if (!status) return { tone: "quiet", text: tr("Checking for updates…") };
  const { service, alerts: problems, problemTopics } = status;
  if (service === "unreachable") return { tone: "warn", text: tr("Cannot reach the server") };
  if (service === "neverStarted" || !makesMap) {
    // Someone may be publishing by hand, or from a timer.
    return { tone: "quiet", text: age ? tr("Last published {ago}", { ago: age }) : tr("Nothing published yet") };
  }
  if (service === "stopped") return { tone: "bad", text: tr("Updates have stopped") };
  if (service !== "running") return { tone: "warn", text: tr("The service’s state is unknown") };

  const problem = problems.find((_, n) => ["service", topic].includes(problemTopics[n]));
  return problem && { tone: "bad", text: tr("Updates are held up"), detail: problem };
}

const drawChips = whenNew((json) => {
  const chips = JSON.parse(json);
  const link = hasServer ? { href: address("status/", linkedPreferences()) } : {};
  const step = ({ state: name }) => h("i", { class: `is-${name}` });
  const parts = ({ tone, text, detail, steps }) => [
    h(hasServer ? "a" : "span", { class: `chip tone-${tone}`, ...link }, text),
    steps && h("div", { class: "sweep" }, steps.map(step)),
    detail && h("p", { class: "muted small" }, capitalised(detail)),
  ];
  fill(byId("pipeline"), chips.map(parts));
  byId("open-sidebar").classList.toggle("has-trouble", chips.some(({ tone }) => tone === "warn" || tone === "bad"));
});

/** Returns a warning if no hour is the current one, else null. */
export function staleness(all, nowMs) {
  if (!all.length || currentHour(all, nowMs)) return null;
  if (validMs(all[0]) > nowMs) {
    const wait = duration(validMs(all[0]) - nowMs + 59_999);
    return tr("Every hour is still to come: the first begins in {duration}, by this device’s clock.", { duration: wait });
  }
  if (endMs(all.at(-1)) > nowMs) return tr("There is no data for the current hour.");
  return tr("Out of date: the last hour is from {ago}.", { ago: ageLabel(hoursFromNow(all.at(-1), all, nowMs)) });
}

/** `mapName` is the map's folder, by which the status knows it. `warning` takes the place of `staleness`. */
export function drawFreshness(mapName, warning = staleness) {
  const { hour, offset } = shown();
  const line = hour ? `${tr("Data from {time} UTC", { time: utcTime(hour.validAt) })} · ${ageLabel(offset)}` : "";
  Object.assign(byId("data-from"), { textContent: line, hidden: !hour });
  drawChips(JSON.stringify(serviceChips(status, state.manifest, mapName)));
  notify("stale", warning(hours(), Date.now()), { tone: "warn" });
  const lost =
    state.lostMs && tr("No data for {when}. This is the nearest hour.", { when: dayAndTimeText(state.lostMs) });
  notify("lost", lost, { action: [tr("OK"), () => update({ lostMs: null })] });
}
