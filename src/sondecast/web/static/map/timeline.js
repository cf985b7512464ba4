// The hours along the bottom, with their gaps, and stepping and playing through them.

import { byId, fill, h, icon, refill } from "../shared/dom.js";
import { trc, trn } from "../shared/language.js";
import { dayText } from "../shared/format.js";
import { preference, theme } from "../shared/preferences.js";
import {
  ageLabel,
  dayAndTimeText,
  endMs,
  hourText,
  hoursFromNow,
  missingBetween,
  sameTimeAmong,
  stepHolding,
  stretches,
  timeText,
  timelineLabel,
  validMs,
  weekdayText,
} from "./hours.js";
import { finestIn, modelOf } from "./models.js";
import { chooseHour, hours, onChange, shown, state, whenNew } from "./state.js";

const WIDEST_GAP_HOURS = 3;
const FEWEST_DAYS_TO_JUMP = 3;

const timeline = byId("timeline");

/** The hours that are listed and played. Those that name their `day` are taken a day at a time. */
function hoursInRow() {
  const day = shown().hour?.day;
  return hours().filter((hour) => hour.day === day);
}

function gapBetween(earlier, later) {
  const missing = missingBetween(earlier, later);
  if (!missing) return null;
  const from = timeText(endMs(earlier));
  const title = trn("No data for {count} hour from {time}", "No data for {count} hours from {time}", missing, { time: from });
  const style = { "--hours": Math.min(missing, WIDEST_GAP_HOURS) };
  return h("span", { class: "gap", role: "img", title, "aria-label": title, style });
}

/** The chosen place's step for an hour, once its conditions have come. */
const atPoint = (hour) => stepHolding(state.conditions?.hours ?? [], validMs(hour));

/** Names an hour's model: the chosen place's, else the finest in view. */
function modelName(hour) {
  const layer = state.conditions ? atPoint(hour) : finestIn(hour, state.view);
  return layer ? modelOf(state.manifest, layer).label : "";
}

function hourButton(hour, earlier, offset, style) {
  const { validAt } = hour;
  const isShown = validMs(hour) === state.atMs;
  const beginsDay = !earlier || dayText(earlier.validAt) !== dayText(validAt);
  return h(
    "button",
    {
      type: "button",
      class: `hour ${offset < 0 ? "is-past" : offset ? "is-ahead" : "is-now"}`,
      title: [dayAndTimeText(validAt), modelName(hour)].filter(Boolean).join(" · "),
      tabindex: isShown ? 0 : -1,
      "aria-pressed": `${isShown}`,
      "data-valid-at": validAt,
      onclick: () => pick(validAt),
    },
    h("span", { class: "hour-day" }, beginsDay && weekdayText(validAt)),
    h("span", { class: "hour-clock" }, hourText(validAt)),
    h("span", { class: "hour-offset" }, timelineLabel(offset)),
    h("span", { class: "hour-score", style }),
  );
}

function pick(validAt) {
  pause();
  const hour = hours().find((each) => each.validAt === validAt);
  if (hour && hour !== shown().hour) chooseHour(hour);
}

const drawHours = whenNew((styleOf) => {
  const [all, nowMs] = [hoursInRow(), Date.now()];
  const hadFocus = timeline.contains(document.activeElement);
  const slot = (hour) => {
    const earlier = all[all.indexOf(hour) - 1];
    const button = hourButton(hour, earlier, hoursFromNow(hour, hours(), nowMs), styleOf(atPoint(hour)));
    return [earlier && gapBetween(earlier, hour), button];
  };
  const stretch = ([name, its]) =>
    h(
      "div",
      { class: "stretch", style: { "--steps": its.length } },
      h("div", { class: "stretch-hours" }, its.map(slot)),
      h("p", { class: "stretch-model" }, h("span", {}, name)),
    );
  fill(timeline, stretches(all, modelName).map(stretch));
  if (hadFocus) timeline.querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
});

/** A long forecast gets a button for each day, which goes to the same time of that day. */
const drawDays = whenNew(() => {
  const days = stretches(hours(), (hour) => dayText(hour.validAt));
  const button = ([day, its]) => {
    const onclick = () => pick(sameTimeAmong(its, state.atMs).validAt);
    const isShown = day === dayText(state.atMs);
    const attributes = { type: "button", title: day, "aria-pressed": `${isShown}`, "data-key": day, onclick };
    return h("button", attributes, weekdayText(its[0].validAt));
  };
  byId("days").hidden = days.length < FEWEST_DAYS_TO_JUMP;
  refill(byId("days"), h("div", { class: "day-jumps" }, days.map(button)));
});

const scrollToShown = whenNew(() => {
  const button = timeline.querySelector("[aria-pressed=true]");
  const { scrollLeft, clientWidth } = timeline;
  const [left, room] = [button.offsetLeft - scrollLeft, button.offsetWidth];
  if (left < room || left + 2 * room > clientWidth) {
    timeline.scrollLeft = button.offsetLeft - clientWidth / 4;
  }
});

function draw({ title, styleOf, hasOwnDays }) {
  const { hour, offset } = shown();
  byId("dock").hidden = !hour;
  if (!hour) return;
  const offsets = hours().map((each) => hoursFromNow(each, hours(), Date.now()));
  const { manifest, atMs, conditions } = state;
  const models = hours().map(modelName).join();
  drawHours(styleOf, manifest, atMs, conditions, title(), offsets.join(), models, preference("clock"), theme());
  if (!hasOwnDays) drawDays(manifest, atMs, preference("clock"));
  scrollToShown(atMs);
  fill(
    byId("shown"),
    h("strong", { class: "shown-title" }, title()),
    h("span", { class: "shown-time" }, dayAndTimeText(hour.validAt)),
    h("span", { class: `chip ${offset < 0 ? "tone-warn" : "tone-accent"}` }, ageLabel(offset)),
    h("span", { class: `spinner ${state.isDrawing ? "is-loading" : ""}` }),
  );
}

/**
 * `title()` names what the map shows. `styleOf(step)` colours a step of the chosen place, if any.
 * A page that `hasOwnDays` fills that row itself.
 */
export function startTimeline(looks) {
  onChange(() => draw(looks));
  byId("play").addEventListener("click", togglePlaying);
  drawButton();
  // A mouse scrubs by dragging. A finger scrolls.
  timeline.addEventListener("pointermove", ({ pointerType, buttons, target }) => {
    const validAt = target.closest(".hour")?.dataset.validAt;
    if (pointerType === "mouse" && buttons === 1 && validAt) pick(validAt);
  });
}

// Stepping and playing through the hours.

const FRAME_MS = 700;
const PLAY = [trc("animation", "Play"), "M8 5.5v13l11-6.5z"];
const PAUSE = [trc("animation", "Pause"), "M7 6h3v12H7zM14 6h3v12h-3z"];

let timer = null;

function drawButton() {
  const [label, path] = timer ? PAUSE : PLAY;
  fill(byId("play"), icon(path)).setAttribute("aria-label", label);
}

function nextFrame() {
  const all = hoursInRow();
  // On a slow line it waits for each picture, so that none is skipped.
  if (state.isDrawing || document.hidden || !all.length) return;
  chooseHour(all[(all.indexOf(shown().hour) + 1) % all.length]);
}

export function pause() {
  clearInterval(timer);
  timer = null;
  drawButton();
}

export function togglePlaying() {
  if (timer) return pause();
  timer = setInterval(nextFrame, FRAME_MS);
  drawButton();
}

/** Stops at either end. */
export function moveBySteps(count) {
  pause();
  const all = hours();
  const hour = all[Math.max(0, Math.min(all.length - 1, all.indexOf(shown().hour) + count))];
  if (hour) chooseHour(hour);
}
