// What a link to a launch holds (hour, model, run and sink rate), and the markup to embed its chart.

import { h, segmented } from "../shared/dom.js";
import { siteTime, units } from "../shared/format.js";
import { language, tr, trc } from "../shared/language.js";
import { hasServer, openedWith, setView, viewValue } from "../shared/links.js";
import { preference, recall, remember } from "../shared/preferences.js";
import { datedExportAddress, embeddedAddress } from "../soaring/api.js";
import { notice, runName } from "../soaring/days.js";

const DAY_MINUTES = 1440;
// Half of a three-hourly model's step.
const NEAR_MINUTES = 90;

/** Returns the minutes since midnight of `7`, `07` or `7:30`, else NaN. */
function minutesOf(time) {
  const [, hours, minutes = 0] = /^([01]?\d|2[0-4])(?::([0-5]\d))?$/.exec(time) ?? [];
  return hours * 60 + Number(minutes);
}

function minutesFromAsked(hour) {
  const apart = Math.abs(minutesOf(siteTime(hour.at)) - minutesOf(viewValue("hour")));
  return Math.min(apart, DAY_MINUTES - apart);
}

/** The step nearest to the link's hour, else the one with the highest lift. */
export function chosenHour(hours) {
  const isAsked = minutesOf(viewValue("hour")) >= 0;
  const merit = (hour) => (isAsked ? -minutesFromAsked(hour) : (hour.topM ?? -Infinity));
  const middle = hours[hours.length >> 1];
  return hours.reduce((best, hour) => (merit(hour) > merit(best) ? hour : best), middle);
}

/** Puts an hour in the link, with the day and the clock that another reader needs. */
export function linkHour(hour, day) {
  setView({ day, hour: siteTime(hour.at).replace(":00", ""), clock: preference("clock") });
}

/** Sets the launch's clock if the link has an hour and no clock, whatever the device remembers. */
export function settleClock() {
  if (openedWith.get("hour") && !openedWith.get("clock")) setView({ clock: "local" });
}

/** `hasAskedRun` is whether the server gave the link's run. */
export function linkNotices({ run, hours }, hasAskedRun) {
  const instead = (title, words) => notice("warn", title, words);
  const isOtherModel = (viewValue("model") ?? run.model) !== run.model;
  const isSameRun = hasAskedRun || Date.parse(viewValue("run")) === Date.parse(run.referenceTime);
  const hour = chosenHour(hours);
  return [
    isOtherModel &&
      instead(
        tr("Not the link’s model"),
        tr("That one has no forecast for this launch and day. This is {model}.", { model: run.label }),
      ),
    viewValue("run") &&
      !isSameRun &&
      instead(
        tr("Not the link’s run"),
        tr("That one is not kept for this day. This is the run of {time}.", { time: runName(run) }),
      ),
    viewValue("hour") &&
      !(minutesFromAsked(hour) <= NEAR_MINUTES) &&
      instead(
        tr("Not the link’s hour"),
        tr("The chart does not have it, so {time} is chosen.", { time: siteTime(hour.at) }),
      ),
  ];
}

// The pilot's own sink rate. The server works out the top of lift for it.

/** Returns the pilot's sink in m/s, or null for the craft's, as when a link names only a craft. */
export function ownSinkMps() {
  const sinkMps = Number(viewValue("sink") ?? (viewValue("craft") ? null : recall("sink")));
  return hasServer && sinkMps > 0 && sinkMps <= 10 ? sinkMps : null;
}

export function sinkControl(sinkMps, changed) {
  const shown = h("strong", {}, units().sink.text(sinkMps));
  const slider = h("input", {
    type: "range",
    id: "sink-rate",
    "data-key": "sink",
    min: 0.4,
    max: Math.max(2.5, sinkMps),
    step: 0.05,
    value: sinkMps,
    "aria-valuetext": shown.textContent,
    oninput: () => (shown.textContent = units().sink.text(slider.valueAsNumber)),
    onchange: () => {
      remember("sink", slider.valueAsNumber);
      setView({ sink: slider.value });
      changed();
    },
  });
  return h(
    "div",
    { class: "sink" },
    h("label", { for: "sink-rate" }, tr("Your sink rate")),
    slider,
    shown,
  );
}

/** A button that copies a field's text. */
export function copyButton(field, label = trc("button", "Copy")) {
  async function onclick() {
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = tr("Copied");
    } catch {
      button.textContent = tr("Selected: copy it now"); // Plain HTTP has no clipboard.
    }
  }
  const button = h("button", { class: "button", type: "button", "aria-live": "polite", onclick }, label);
  return button;
}

/** Builds the box with the line that makes a place of the map into a launch. */
export function launchLine({ latitude, longitude }) {
  const attributes = { class: "field code", readonly: true, rows: 2, "aria-label": tr("Lines for a launch list") };
  const code = h("textarea", attributes, `name,latitude,longitude\n${tr("New launch")},${latitude},${longitude}`);
  const advice = tr("Whoever runs this site can add this to its launch list, with a name, the true height and the winds that it takes. The next build then judges it by those.");
  return [h("p", { class: "muted small" }, advice), code, h("div", { class: "row" }, copyButton(code))];
}

// The markup that puts a windgram on someone else's page.

const DAYS = [
  ["today", tr("Always today")],
  ["tomorrow", tr("Tomorrow")],
  ["date", tr("This date")],
];
let which = "today";

/** Builds the box with the markup. A moving day follows the lead model, unless one is chosen. */
export function embedding({ launch, day, model, isModelChosen, pilot }) {
  const code = h("textarea", {
    class: "field code",
    readonly: true,
    rows: 3,
    "aria-label": tr("HTML to paste"),
  });
  const open = h("a", { class: "button" }, tr("Open the chart"));
  const copy = copyButton(code);
  const caveat = h("p", { class: "muted small" }, tr("On this site, the chart of a fixed date is in English, for the club’s own craft."));

  function show() {
    const isFixed = which === "date";
    const named = isFixed || (isModelChosen && hasServer) ? model : "auto";
    const isDatedFile = isFixed && !hasServer;
    open.href = (isDatedFile ? datedExportAddress : embeddedAddress)(launch.slug, named, isFixed ? day : which, pilot);
    caveat.hidden = !isDatedFile || (language === "en" && !pilot.craft);
    // In a template the picture is not fetched, and the browser does the escaping.
    const picture = h("template").content.ownerDocument.createElement("img");
    picture.setAttribute("src", open.href);
    picture.setAttribute("alt", tr("Windgram for {launch}", { launch: launch.name }));
    picture.setAttribute("width", 480);
    code.value = picture.outerHTML;
    copy.textContent = trc("button", "Copy");
  }

  show();
  const choose = (chosen) => {
    which = chosen;
    show();
  };
  return [
    segmented("embed", tr("Which day"), DAYS, which, choose),
    code,
    caveat,
    h("div", { class: "row" }, copy, open),
  ];
}
