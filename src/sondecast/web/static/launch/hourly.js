// The windgram, its cursor and its readout, which share one chosen hour with the sounding.

import { byId, fill, h, icon, innerWidthPx, refill, s } from "../shared/dom.js";
import { ABSENT, capitalised, siteTime, units } from "../shared/format.js";
import { tr, trc } from "../shared/language.js";
import { latestOnly, showFailureAndRetry, showLoading } from "../shared/loading.js";
import { preference } from "../shared/preferences.js";
import { fetchWindgram } from "../soaring/windgram.js";
import { windText } from "../soaring/wording.js";
import { sounding } from "./sounding.js";

const run = latestOnly();
const holder = byId("windgram");

/** Opens on `firstHour`, and calls `onChoice(hour)` when the reader picks one. Returns `goTo(hour)`. */
export function showHourly(model, launch, chartUrl, firstHour, onChoice) {
  let [cursor, chosen] = [null, [firstHour, null]];
  let shown = [];

  function show(hour, level) {
    cursor?.mark(hour, level);
    if (hour === shown[0] && level === shown[1]) return;
    shown = [hour, level];
    refill(byId("readout"), readout(model, hour, level, choose));
    const zone = preference("clock") === "utc" ? " UTC" : "";
    byId("sounding-title").textContent = tr("Sounding at {time}", { time: siteTime(hour.at) + zone });
    fill(
      byId("sounding"),
      sounding(model.hours, hour, launch.heightM, innerWidthPx(byId("sounding").parentElement)),
    );
  }

  function choose(hour, level) {
    chosen = [hour, level];
    onChoice(hour);
    show(hour, level);
  }

  function load() {
    // The last chart stays, dimmed and deaf, so that the page does not jump.
    if (holder.querySelector("svg")) holder.setAttribute("aria-busy", "true");
    else showLoading(holder, tr("the windgram"));
    const glance = (hour, level) => (hour ? show(hour, level) : show(...chosen));
    const use = (windgram) => {
      holder.removeAttribute("aria-busy");
      cursor = addCursor(windgram, model.hours, { choose, glance });
      refill(holder, cursor.element);
      show(...chosen);
    };
    run(fetchWindgram(chartUrl), use, (error) => {
      holder.removeAttribute("aria-busy");
      showFailureAndRetry(holder, tr("the windgram"), error, load);
    });
  }

  show(...chosen);
  load();
  return (hour) => {
    if (hour !== chosen[0]) show(...(chosen = [hour, null]));
  };
}

// Picks an hour, and a level, on the windgram: by touch, mouse or arrow keys.

const nearest = (items, distance) =>
  items.reduce((best, item) => (distance(item) < distance(best) ? item : best));

/**
 * Gives the `element` to show, and `mark(hour, level)`. `choose(hour, level)` is a decision, and
 * `glance(hour, level)` a mouse passing over, or `glance(null)` when it has left.
 */
function addCursor({ picture, geometry }, hours, { choose, glance }) {
  const { rows, plot } = geometry;
  const columns = geometry.steps
    .map((step) => ({
      ...step,
      hour: hours.find(({ at }) => Date.parse(at) === Date.parse(step.at)),
    }))
    .filter((column) => column.hour);
  if (!columns.length) return { element: picture, mark() {} };
  const yOf = (heightM) =>
    plot.bottom -
    ((heightM - plot.lowestM) / (plot.highestM - plot.lowestM)) * (plot.bottom - plot.top);
  const frame = s("rect", {
    class: "cursor",
    y: rows.top + 1,
    height: rows.bottom - rows.top,
    rx: 4,
  });
  const dot = s("circle", { class: "cursor-level", r: 9 });
  picture.append(frame, dot);
  let [index, level] = [0, null];

  function under({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      picture.getScreenCTM().inverse(),
    );
    if (y > rows.bottom) return null;
    const { hour } = nearest(columns, ({ left, right }) => Math.max(left - x, x - right));
    const isInPlot = plot.top <= y && y <= plot.bottom;
    return [
      hour,
      isInPlot ? nearest(hour.levels, ({ heightM }) => Math.abs(yOf(heightM) - y)) : null,
    ];
  }

  function onpointermove(event) {
    const found = under(event);
    if (found && event.buttons) choose(...found);
    else if (event.pointerType === "mouse") glance(...(found ?? [null]));
  }

  function onkeydown(event) {
    const across = {
      ArrowLeft: index - 1,
      ArrowRight: index + 1,
      Home: 0,
      End: columns.length - 1,
    }[event.key];
    const up = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (across === undefined && !up) return;
    event.preventDefault();
    const { hour } = columns[across] ?? columns[index];
    const rung = columns[index].hour.levels.indexOf(level) + (up ?? 0);
    choose(hour, hour.levels[Math.min(rung, hour.levels.length - 1)] ?? null);
  }

  const element = h(
    "div",
    {
      class: "explorer",
      role: "slider",
      tabindex: 0,
      "data-key": "windgram",
      "aria-label": `${picture.getAttribute("aria-label")}. ${tr("Arrow keys choose the hour and the height.")}`,
      "aria-valuemin": 0,
      "aria-valuemax": columns.length - 1,
      onclick: (event) => under(event) && choose(...under(event)),
      onpointerleave: () => glance(null),
      onpointermove,
      onkeydown,
    },
    picture,
  );

  function mark(hour, chosenLevel) {
    index = Math.max(0, columns.findIndex((column) => column.hour === hour));
    level = chosenLevel;
    const { left, right } = columns[index];
    frame.setAttribute("x", left);
    frame.setAttribute("width", right - left);
    dot.setAttribute("cx", (left + right) / 2);
    dot.setAttribute("cy", level ? yOf(level.heightM) : -100);
    element.setAttribute("aria-valuenow", index);
    element.setAttribute("aria-valuetext", siteTime(hour.at));
  }

  return { element, mark };
}

// The chosen hour's values, which stay in sight while the windgram does.

const TRACE_MM_HR = 0.05;

function levelText({ heightM, windMps, windFromDeg, temperatureC, dewPointC }) {
  const { altitude, temperature } = units();
  return tr("At {height}: {wind} · {temperature}, dew point {dewPoint}", {
    height: altitude.text(heightM),
    wind: windText(windMps, windFromDeg),
    temperature: temperature.text(temperatureC),
    dewPoint: temperature.digits(dewPointC),
  });
}

function surfaceText(hour, members) {
  const { wind, rain } = units();
  const said = [
    ...hour.hazards.map(capitalised),
    hour.gustMps !== null && tr("Gusts {speed}", { speed: wind.text(hour.gustMps) }),
    hour.cloudPercent !== null && tr("Cloud {cover}", { cover: `${Math.round(hour.cloudPercent)}\u00a0%` }),
    hour.rainMmHr >= TRACE_MM_HR && tr("Rain {rate}", { rate: rain.text(hour.rainMmHr) }),
    hour.capeJkg > 0 && `CAPE ${Math.round(hour.capeJkg)}\u00a0J/kg`,
    members && trc("an ensemble’s members", "Lift in {some} of {all}", { some: hour.membersWithLift, all: members }),
  ];
  return said.filter(Boolean).join(" · ") || ABSENT;
}

function readout({ hours, members }, hour, level, choose) {
  const { altitude, climb } = units();
  const step = (by, label, path) => {
    const next = hours[hours.indexOf(hour) + by];
    const attributes = {
      class: "icon-button",
      type: "button",
      "aria-label": label,
      "data-key": label,
    };
    return h(
      "button",
      { ...attributes, "aria-disabled": String(!next), onclick: () => next && choose(next, null) },
      icon(path),
    );
  };
  const value = (title, text) => h("div", {}, h("dt", {}, title), h("dd", {}, text));
  return [
    h(
      "div",
      { class: "readout-hour" },
      step(-1, tr("Earlier hour"), "m14.5 6-6 6 6 6"),
      h("strong", {}, siteTime(hour.at), preference("clock") === "utc" && h("small", {}, "UTC")),
      step(1, tr("Later hour"), "m9.5 6 6 6-6 6"),
    ),
    h(
      "dl",
      {},
      value(trc("rate of climb", "Climb"), climb.text(hour.thermalMps)),
      value(tr("Top of lift"), hour.topM === null ? trc("a layer’s value", "none") : altitude.text(hour.topM)),
      value(tr("Cloud base"), hour.isBlue ? trc("thermals without cumulus", "blue") : altitude.text(hour.cloudBaseM)),
      value(tr("Wind"), windText(hour.windMps, hour.windFromDeg)),
    ),
    h("p", {}, level ? levelText(level) : surfaceText(hour, members)),
  ];
}
