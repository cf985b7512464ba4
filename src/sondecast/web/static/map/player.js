// Stepping and playing through the hours.

import { byId, fill, icon } from "../shared/dom.js";
import { chooseHour, hours, shown, state } from "./state.js";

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
export function stepHours(count) {
  pause();
  const all = hours();
  const hour = all[Math.max(0, Math.min(all.length - 1, all.indexOf(shown().hour) + count))];
  if (hour) chooseHour(hour);
}

export function startPlayer() {
  byId("play").addEventListener("click", togglePlaying);
  drawButton();
}
