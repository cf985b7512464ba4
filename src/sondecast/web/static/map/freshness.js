// How old the map is, and how the service that makes it is getting on.

import { byId, fill, h } from "../shared/dom.js";
import { ago, capitalised, duration, utcTime } from "../shared/format.js";
import { address, hasServer, makesMap } from "../shared/links.js";
import { latestOnly } from "../shared/loading.js";
import { ageLabel, currentHour, endMs, dayAndTimeText, hoursFromNow, validMs } from "./hours.js";
import { fetchStatus, hours, notify, shown, state, update, whenNew } from "./state.js";

const UNDER_WAY = ["running", "queued", "retrying", "late", "ahead"];
const TOPICS_THAT_HOLD_UP = ["service", "map"];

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

const runName = (referenceTime) => `${utcTime(referenceTime).slice(0, 2)}Z run`;

function sweepChip({ referenceTime, hours: steps }, gaps) {
  const having = (...states) => steps.filter((step) => states.includes(step.state)).length;
  const progress = `${runName(referenceTime)}: ${having("published")} of ${steps.length} hours`;
  const failed = having("failed");
  if (failed) {
    const reason = gaps.findLast((gap) => gap.referenceTime === referenceTime)?.reason;
    return { tone: "warn", text: `${progress}, ${failed} failed`, detail: reason, steps };
  }
  if (having("retrying")) return { tone: "warn", text: `${progress}, retrying`, steps };
  if (having("late") && !having("running", "queued")) {
    return { tone: "accent", text: `${progress}, waiting for NOAA`, steps };
  }
  if (having(...UNDER_WAY)) return { tone: "accent", text: `Updating ${progress}`, steps };
  return { tone: "good", text: `${runName(referenceTime)} complete` };
}

/** Returns what the chip says of the service, as `{tone, text, detail, steps}`. */
export function serviceChip(status, manifest) {
  const age = manifest && ago(manifest.generatedAt);
  if (!hasServer) return { tone: "quiet", text: age ? `Static copy, made ${age}` : "Static copy" };
  if (!status) return { tone: "quiet", text: "Checking for updates…" };
  const { service, sweep, gaps, alerts, alertTopics } = status;
  if (service === "unreachable") return { tone: "warn", text: "Cannot reach the server" };
  if (service === "neverStarted" || !makesMap) {
    // Someone may be publishing by hand, or from a timer.
    return { tone: "quiet", text: age ? `Last published ${age}` : "Nothing published yet" };
  }
  if (service === "stopped") return { tone: "bad", text: "Updates have stopped" };
  if (service !== "running") return { tone: "warn", text: "The service’s state is unknown" };

  const alert = alerts.find((_, n) => TOPICS_THAT_HOLD_UP.includes(alertTopics[n]));
  if (alert) return { tone: "bad", text: "Updates are held up", detail: alert };
  return sweep ? sweepChip(sweep, gaps) : { tone: "accent", text: "Waiting for the first run" };
}

const drawChip = whenNew((json) => {
  const { tone, text, detail, steps } = JSON.parse(json);
  const link = hasServer ? { href: address("status/") } : {};
  const step = ({ state: name }) => h("i", { class: `is-${name}` });
  fill(
    byId("pipeline"),
    h(hasServer ? "a" : "span", { class: `chip tone-${tone}`, id: "pipeline-chip", ...link }, text),
    steps && h("div", { class: "sweep" }, steps.map(step)),
    detail && h("p", { class: "muted small" }, capitalised(detail)),
  );
  byId("open-sidebar").classList.toggle("has-trouble", tone === "warn" || tone === "bad");
});

/** Returns a warning if no hour is the current one, else null. */
export function staleness(all, nowMs) {
  if (!all.length || currentHour(all, nowMs)) return null;
  if (validMs(all[0]) > nowMs) {
    const wait = duration(validMs(all[0]) - nowMs + 59_999);
    return `Every hour is still to come: the first begins in ${wait}, by this device’s clock.`;
  }
  if (endMs(all.at(-1)) > nowMs) return "There is no data for the current hour.";
  return `Out of date: the last hour is from ${ageLabel(hoursFromNow(all.at(-1), all, nowMs))}.`;
}

export function drawFreshness() {
  const { hour, offset } = shown();
  const line = hour ? `Data from ${utcTime(hour.validAt)} UTC · ${ageLabel(offset)}` : "";
  Object.assign(byId("data-from"), { textContent: line, hidden: !hour });
  drawChip(JSON.stringify(serviceChip(status, state.manifest)));
  notify("stale", staleness(hours(), Date.now()), { tone: "warn" });
  const lost =
    state.lostMs && `No data for ${dayAndTimeText(state.lostMs)}. This is the nearest hour.`;
  notify("lost", lost, { action: ["OK", () => update({ lostMs: null })] });
}
