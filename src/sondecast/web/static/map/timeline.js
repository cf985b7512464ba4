// The hours along the bottom, with their gaps, and stepping and playing through them.

import { byId, fill, h, icon } from "../shared/dom.js";
import { preference, theme } from "../shared/preferences.js";
import {
  ageLabel,
  dayAndTimeText,
  dayText,
  endMs,
  hourText,
  hoursFromNow,
  missingBetween,
  timeText,
  timelineLabel,
  validMs,
  weekdayText,
} from "./hours.js";
import { scoreStyle } from "./palette.js";
import { chooseHour, hours, onChange, shown, shownBand, state, whenNew } from "./state.js";

const WIDEST_GAP_HOURS = 3;

const timeline = byId("timeline");

function gapBetween(earlier, later) {
  const missing = missingBetween(earlier, later);
  if (!missing) return null;
  const from = timeText(endMs(earlier));
  const title = `No data for ${missing} ${missing > 1 ? "hours" : "hour"} from ${from}`;
  const style = { "--hours": Math.min(missing, WIDEST_GAP_HOURS) };
  return h("span", { class: "gap", role: "img", title, "aria-label": title, style });
}

function hourButton(hour, earlier, offset) {
  const { validAt } = hour;
  const isShown = validMs(hour) === state.atMs;
  const beginsDay = !earlier || dayText(earlier.validAt) !== dayText(validAt);
  const atPoint = state.conditions?.hours.find((each) => each.validAt === validAt);
  const style = scoreStyle(state.manifest.scoreLegend, atPoint?.bands[state.band]?.score);
  return h(
    "button",
    {
      type: "button",
      class: `hour ${offset < 0 ? "is-past" : offset ? "is-ahead" : "is-now"}`,
      title: dayAndTimeText(validAt),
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

const drawHours = whenNew(() => {
  const [all, nowMs] = [hours(), Date.now()];
  const hadFocus = timeline.contains(document.activeElement);
  const slots = all.map((hour, at) => [
    at > 0 && gapBetween(all[at - 1], hour),
    hourButton(hour, all[at - 1], hoursFromNow(hour, all, nowMs)),
  ]);
  fill(timeline, slots);
  if (hadFocus) timeline.querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
});

const scrollToShown = whenNew(() => {
  const button = timeline.querySelector("[aria-pressed=true]");
  const { scrollLeft, clientWidth } = timeline;
  const [left, room] = [button.offsetLeft - scrollLeft, button.offsetWidth];
  if (left < room || left + 2 * room > clientWidth) {
    timeline.scrollLeft = button.offsetLeft - clientWidth / 4;
  }
});

function draw() {
  const { hour, offset } = shown();
  byId("dock").hidden = !hour;
  if (!hour) return;
  const offsets = hours().map((each) => hoursFromNow(each, hours(), Date.now()));
  const { manifest, atMs, conditions, band } = state;
  drawHours(manifest, atMs, conditions, band, offsets.join(), preference("clock"), theme());
  scrollToShown(atMs);
  fill(
    byId("shown"),
    h("strong", { class: "shown-band" }, shownBand().label),
    h("span", { class: "shown-time" }, dayAndTimeText(hour.validAt)),
    h("span", { class: `chip ${offset < 0 ? "tone-warn" : "tone-accent"}` }, ageLabel(offset)),
    h("span", { class: `spinner ${state.isDrawing ? "is-loading" : ""}` }),
  );
}

export function startTimeline() {
  onChange(draw);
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
const ICONS = { Play: "M8 5.5v13l11-6.5z", Pause: "M7 6h3v12H7zM14 6h3v12h-3z" };

let timer = null;

function drawButton() {
  const label = timer ? "Pause" : "Play";
  fill(byId("play"), icon(ICONS[label])).setAttribute("aria-label", label);
}

function nextFrame() {
  const all = hours();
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
