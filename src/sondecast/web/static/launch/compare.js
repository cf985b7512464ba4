// Second opinions: the other models, an ensemble's members, and the same model's earlier runs.

import { h, namedRow, s, segmented, table } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { tr, trc } from "../shared/language.js";
import { viewValue } from "../shared/links.js";
import { levelLine, polyline, scale, textAround, textBefore, ticks, valueAxis } from "../shared/scales.js";
import { FRESHNESS_NAMES, ageText, freshness, runTime } from "../soaring/days.js";
import { hoursOf, timeLike, windText, windowText } from "../soaring/wording.js";
import { ENSEMBLE_KINDS } from "./summary.js";

const QUANTITIES = [
  { name: "top", key: "topM", title: tr("Top of lift"), unit: "height" },
  { name: "climb", key: "thermalMps", title: trc("rate of climb", "Climb"), unit: "climb" },
  { name: "base", key: "cloudBaseM", title: tr("Cloud base"), unit: "height" },
  { name: "wind", key: "windMps", title: tr("Wind"), unit: "wind" },
];
const COLOURS = 6;

function outlineTable(rows, firstHeading) {
  const { altitude, climb, wind } = units();
  const inUnit = (title, unit) => [title, h("small", {}, unit.symbol)];
  const line = ({ outline, style, heading }) =>
    namedRow(
      {},
      h("div", { class: "keyed" }, h("i", { class: `line-key ${style}` }), h("div", {}, heading)),
      windowText(outline, { short: true }),
      altitude.digits(outline.topM),
      climb.digits(outline.thermalMps),
      h(
        "td",
        { class: outline.limitsExceeded.length ? "is-over" : null },
        windText(outline.windMps, outline.windFromDeg, { withUnit: false }),
        outline.limitsExceeded.length > 0 && h("small", {}, tr("outside limits")),
      ),
    );
  const peaks = [inUnit(trc("top of lift, very short", "Top"), altitude), inUnit(trc("rate of climb", "Climb"), climb), inUnit(tr("Wind"), wind)];
  return table({ class: "table opinions" }, [firstHeading, tr("Thermals"), ...peaks], rows.map(line));
}

export function compareModels({ models, agreement }, launch, widthPx, chooseQuantity) {
  const quantity = QUANTITIES.find(({ name }) => name === viewValue("compare")) ?? QUANTITIES[0];
  const rows = models.map(({ run, outline, hours, isTorn }, n) => {
    const marks = [ageText(run), freshness(run) === "stale" && FRESHNESS_NAMES.stale, isTorn && trc("files from different runs", "torn")];
    const heading = [run.label, h("small", {}, marks.filter(Boolean).join(", "))];
    return { outline, hours, heading, style: `model-${n % COLOURS}` };
  });
  const spread = ({ run, members, reasons, hours }) => {
    const hasBands = hours.some((hour) => hour.spreads[quantity.key]);
    const bands = hasBands
      ? tr("The dark band holds half of its {members} members, and the pale one 80\u00a0%.", { members })
      : tr("Only the median is known for this quantity.");
    const said = reasons
      .filter(({ kind }) => ENSEMBLE_KINDS.includes(kind))
      .map(({ text }) => text);
    return h(
      "div",
      { class: "topic" },
      h("h3", {}, tr("Spread in {model}", { model: run.label })),
      h("p", {}, [bands, ...said].join(" ")),
    );
  };
  const options = QUANTITIES.map(({ name, title }) => [name, title]);
  return [
    h(
      "p",
      { class: `notice${agreement.verdict === "differ" ? " tone-warn" : ""}` },
      agreement.reason,
    ),
    segmented("compare", trc("what a chart shows", "Quantity"), options, quantity.name, chooseQuantity),
    chart(rows, quantity, launch, widthPx),
    outlineTable(rows, tr("Model")),
    models.filter((model) => model.members).map(spread),
  ];
}

/** Without `chooseRun`, the runs cannot be opened. */
export function compareRuns(runs, model, launch, widthPx, chooseRun) {
  if (runs.length < 2) {
    return h(
      "p",
      { class: "muted" },
      tr("No earlier run of {model} that covers this day is kept.", { model: model.run.label }),
    );
  }
  const rows = runs.map((outline, n) => {
    const isShown = outline.referenceTime === model.run.referenceTime;
    const name = runTime(outline);
    const open = () => chooseRun(n ? outline.referenceTime : null);
    const link = h("button", { class: "link", type: "button", onclick: open }, name);
    const heading = isShown ? [name, h("small", {}, tr("shown above"))] : chooseRun ? link : name;
    return { outline, hours: outline.steps, heading, style: `run-${n}` };
  });
  return [
    h(
      "p",
      { class: "muted" },
      tr("The top of lift in {model}’s last runs. Trust a forecast more when it holds from run to run.", { model: model.run.label }),
    ),
    chart(rows, QUANTITIES[0], launch, widthPx),
    outlineTable(rows, tr("Run, UTC")),
  ];
}

// One quantity through the day, for several models or several runs.

const [HEIGHT_PX, TOP_PX, BOTTOM_PX, LEFT_PX, RIGHT_PX] = [210, 20, 22, 46, 10];
const OUTER = [0, 3];
const INNER = [1, 2];

/** `rows` have an `outline`, a `style` and their `hours`. A null value is a gap. */
function chart(rows, { key, title: label, unit: unitName }, launch, widthPx) {
  const { daytime, limits, modelGroundM } = rows[0].outline;
  const [unit, floor] = [units()[unitName], unitName === "height" ? modelGroundM : 0];
  const guide = {
    height: { value: launch.heightM, label: trc("the place to take off", "Launch"), style: "launch" },
    wind: { value: limits.wind.mps, label: trc("wind limit", "Limit"), style: "limit" },
  }[unitName];
  const hours = hoursOf(daytime);
  const isShown = ({ at }) => hours[0] <= Date.parse(at) && Date.parse(at) <= hours.at(-1);
  const pointOf = (hour) => ({ at: hour.at, value: hour[key], spread: hour.spreads?.[key] });
  const lines = rows.map((row) => ({ style: row.style, points: row.hours.filter(isShown).map(pointOf) }));
  const values = lines.flatMap(({ points }) =>
    points.flatMap((p) => [p.value, ...(p.spread ?? [])]),
  );
  const known = values.filter((value) => value !== null);
  if (!known.length) return h("p", { class: "muted" }, tr("{quantity}: none in the daytime.", { quantity: label }));
  const all = [...known, floor, guide?.value ?? floor];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const range = [low, high + (high - low || 1) * 0.08];
  const [across, bottom] = [[LEFT_PX, widthPx - RIGHT_PX], HEIGHT_PX - BOTTOM_PX];
  const [x, y] = [scale([hours[0], hours.at(-1)], across), scale(range, [bottom, TOP_PX])];
  const place = (at, value) => (value == null ? null : [x(Date.parse(at)), y(value)]);

  function band({ style, points }, [lower, upper]) {
    const edge = (point, which) => place(point?.at, point?.spread?.[which]);
    const pieces = points.map((point, n) => {
      const corners = [
        edge(point, lower),
        edge(point, upper),
        edge(points[n + 1], upper),
        edge(points[n + 1], lower),
      ];
      if (corners.every(Boolean)) return `${polyline(corners)}z`;
      // A lone step has a bar in place of a band.
      const isLone = corners[0] && corners[1] && !edge(points[n - 1], lower);
      return isLone ? `M${corners[0]}m-5 0V${corners[1][1]}h10V${corners[0][1]}z` : "";
    });
    return pieces.some(Boolean) && s("path", { class: `band ${style}`, d: pieces.join("") });
  }

  function line({ style, points }) {
    const places = points.map(({ at, value }) => place(at, value));
    const dots = places.filter(Boolean).map(([cx, cy]) => s("circle", { cx, cy, r: 2.5 }));
    return s(
      "g",
      { class: `series ${style}` },
      s("path", { class: "curve", d: polyline(places) }),
      dots,
    );
  }

  const hourLabel = (ms) => textAround(x(ms), bottom + 16, timeLike(daytime.start, ms).slice(0, 2));
  return s(
    "svg",
    { class: "plot", viewBox: `0 0 ${widthPx} ${HEIGHT_PX}`, role: "img", "aria-label": label },
    valueAxis(ticks(range, 5, unit), across, y),
    textBefore(LEFT_PX - 6, 11, unit.symbol),
    hours.filter((_, n) => n % 2 === 0).map(hourLabel),
    lines.map((each) => [band(each, OUTER), band(each, INNER)]),
    lines.map(line).reverse(),
    guide?.value != null && [
      levelLine(`level ${guide.style}`, across, y(guide.value)),
      s(
        "text",
        { class: `tag ${guide.style}`, x: LEFT_PX + 4, y: y(guide.value) - 5 },
        guide.label,
      ),
    ],
  );
}
