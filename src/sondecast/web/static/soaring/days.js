// The days of a forecast, the age of its runs, and the notices that go above it.
// Days are on the launches' clock. Ages are by the device's, so that an old page tells the truth.

import { bulletList, fill, h, refill, segmented } from "../shared/dom.js";
import { HOUR_MS, dayName, duration, units, utcTime } from "../shared/format.js";
import { tr, trc, trn } from "../shared/language.js";
import { viewValue } from "../shared/links.js";
import { fetchJson, latestOnly, showEmpty } from "../shared/loading.js";

const EVENING_HOUR = 19;

function localDate(calendar, hoursAhead = 0) {
  const localMs = Date.now() + calendar.utcOffsetMinutes * 60_000 + hoursAhead * HOUR_MS;
  return new Date(localMs).toISOString().slice(0, 10);
}

export const isPast = (calendar, day) => day < localDate(calendar);

/** Returns the link's day, or null if it has none that can be read. */
function askedDay(calendar) {
  const asked = viewValue("day");
  if (asked === "today") return localDate(calendar);
  if (asked === "tomorrow") return localDate(calendar, 24);
  return asked && new Date(asked).toJSON()?.slice(0, 10) === asked ? asked : null;
}

export function unreadDayNotice(calendar) {
  const isUnread = viewValue("day") && !askedDay(calendar) && calendar.days.length > 0;
  return isUnread && notice("warn", tr("Not the link’s day"), tr("A link gives a day like 2026-08-12."));
}

export function showNoDay(holder, calendar) {
  const hasPassed = isPast(calendar, chosenDay(calendar));
  const title = hasPassed ? tr("This day has passed") : tr("No forecast for this day");
  showEmpty(holder, title, hasPassed && [tr("It is no longer shown."), " "], tr("Choose one of the days above."));
}

/** The link's day, else today, or tomorrow once it is evening. */
export function chosenDay(calendar) {
  if (askedDay(calendar)) return askedDay(calendar);
  const first = localDate(calendar, 24 - EVENING_HOUR);
  return calendar.days.find((day) => day >= first) ?? calendar.days.at(-1);
}

function relativeName(calendar, day) {
  if (day === localDate(calendar)) return tr("Today");
  if (day === localDate(calendar, 24)) return tr("Tomorrow");
  return dayName(day, { weekday: "short" });
}

// A day's bar is full at this distance, or at the week's greatest if that is more.
const FULL_BAR_KM = 100;

export const distanceText = (km, wholeDay) =>
  `${units().distance.digits(km)}${wholeDay || km === null ? "" : "+"}`;

function distanceMark(distances, day) {
  const found = distances.find((each) => each.day === day);
  if (!found) return null;
  const max = Math.max(FULL_BAR_KM, ...distances.map((each) => each.returnKm));
  const text = `${distanceText(found.returnKm, found.wholeDay)}\u00a0${units().distance.symbol}`;
  return h(
    "small",
    { class: "day-distance", title: tr("A rough estimate of a flight out and back") },
    h("progress", { max, value: found.returnKm, "aria-hidden": "true" }),
    `≈\u00a0${text}`,
  );
}

/**
 * Keeps the coming days' distances, which arrive after the forecast, and calls `changed` when they
 * have. A page is whole without them, so a failure only leaves them out.
 */
export function distanceStrip(changed) {
  const run = latestOnly();
  let [days, loadedAddress] = [[], null];
  return {
    days: () => days,
    load(url) {
      if (url !== loadedAddress) [days, loadedAddress] = [[], url];
      const take = (found) => {
        days = found.days ?? [];
        changed();
      };
      run(fetchJson(url), take, take);
    },
  };
}

/** `distances`, if given, are shown under their days: `{ day, returnKm, wholeDay }`. */
export function dayPicker(calendar, chosen, choose, distances) {
  const current = calendar.days.filter((day) => !isPast(calendar, day));
  const days = [...new Set([...(current.length ? current : calendar.days), chosen])].sort();
  const label = (day) => [
    relativeName(calendar, day),
    h("small", {}, dayName(day, { day: "numeric", month: "short" })),
    distances && distanceMark(distances, day),
  ];
  const options = days.map((day) => [day, label(day)]);
  const picker = segmented("day", tr("Day"), options, chosen, choose);
  picker.classList.add("days");
  picker.classList.toggle("with-distances", Boolean(distances));
  return picker;
}

/** Shows a row of choices, and scrolls it, and not the page, until the chosen one is in sight. */
export function showChoices(holder, choices) {
  refill(holder, choices);
  const label = holder.querySelector(":checked")?.parentElement;
  if (!label) return;
  const [own, row] = [label, label.parentElement].map((each) => each.getBoundingClientRect());
  label.parentElement.scrollLeft += own.left - row.left - (row.width - own.width) / 2;
}

// How old a run is, by the page's own clock, so that an open page or an old export tells the truth.

export function freshness(run) {
  if (Date.now() > Date.parse(run.staleAt)) return "stale";
  return Date.now() > Date.parse(run.delayedAt) ? "late" : "current";
}

export const FRESHNESS_NAMES = { late: trc("a model’s run", "late"), stale: trc("a model’s run", "stale") };

/** Returns "5 h". */
export const age = (run) => duration(Date.now() - Date.parse(run.referenceTime));

/** Returns "5 h old". */
export const ageText = (run) => tr("{duration} old", { duration: age(run) });

/** Returns "15 Jul 06:00", which is in UTC. */
export function runTime({ referenceTime }) {
  const day = dayName(referenceTime.slice(0, 10), { day: "numeric", month: "short" });
  return `${day} ${utcTime(referenceTime)}`;
}

export const runName = (run) => `${runTime(run)}\u00a0UTC`;

export function runChip(run) {
  const state = freshness(run);
  const tone = { current: "", late: "tone-warn", stale: "tone-bad" }[state];
  const words = [run.label, ageText(run), FRESHNESS_NAMES[state]].filter(Boolean).join(" · ");
  return h("span", { class: `chip ${tone}`, title: tr("Run of {time}", { time: runName(run) }) }, words);
}

// What a page must say before its forecast is read.

export const notice = (tone, title, ...words) =>
  h("p", { class: `notice tone-${tone}` }, h("strong", {}, `${title}. `), words);

export function problemList(problems, { open }) {
  if (!problems.length) return null;
  const title = trn(
    "Some of the data could not be used: {count}\u00a0file",
    "Some of the data could not be used: {count}\u00a0files",
    problems.length,
  );
  return h(
    "details",
    { class: "notice tone-warn problems", open },
    h("summary", {}, title),
    bulletList({ tabindex: 0 }, problems),
  );
}

/** Shows the notices, unless their words are unchanged, so that an open list stays open. */
export function showNotices(holder, ...notices) {
  const made = fill(h("div"), notices);
  if (made.textContent !== holder.textContent) fill(holder, [...made.children]);
}
