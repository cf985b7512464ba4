// Second opinions: the other models, an ensemble's members, and the same model's earlier runs.

import { h, s, segmented } from "../shared/dom.js";
import { number, units } from "../shared/format.js";
import { viewValue } from "../shared/links.js";
import { polyline, scale, ticks } from "../shared/scales.js";
import { age, freshness, runTime } from "../soaring/days.js";
import { hoursOf, timeLike, windText, windowText } from "../soaring/wording.js";
import { ENSEMBLE_KINDS } from "./summary.js";

const QUANTITIES = [
  { name: "top", key: "topM", title: "Top of lift", unit: "height" },
  { name: "climb", key: "thermalMps", title: "Climb", unit: "climb" },
  { name: "base", key: "cloudBaseM", title: "Cloud base", unit: "height" },
  { name: "wind", key: "windMps", title: "Wind", unit: "wind" },
];
const COLOURS = 6;

/** `rows` have an `outline`, a `style`, their `hours` and the `heading` of their table row. */
function chart(rows, { key, title, unit }, launch, widthPx) {
  const { outline } = rows[0];
  const guides = {
    height: { value: launch.heightM, label: "Launch", style: "launch" },
    wind: { value: outline.limits.wind.mps, label: "Limit", style: "limit" },
  };
  const points = (hours) =>
    hours.map((hour) => ({ at: hour.at, value: hour[key], spread: hour.spreads?.[key] }));
  return lineChart({
    series: rows.map(({ style, hours }) => ({ style, points: points(hours) })),
    daytime: outline.daytime,
    unit: units()[unit],
    floor: unit === "height" ? outline.modelGroundM : 0,
    guide: guides[unit],
    label: title,
    widthPx,
  });
}

function table(rows, firstHeading) {
  const { altitude, climb, wind } = units();
  const column = (title, unit) =>
    h("th", { scope: "col" }, title, unit && h("small", {}, unit.symbol));
  const line = ({ outline, style, heading }) =>
    h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        h("div", { class: "keyed" }, h("i", { class: `line-key ${style}` }), h("div", {}, heading)),
      ),
      h("td", {}, windowText(outline, { short: true })),
      h("td", {}, altitude.digits(outline.topM)),
      h("td", {}, climb.digits(outline.thermalMps)),
      h(
        "td",
        { class: outline.limitsExceeded.length ? "is-over" : null },
        windText(outline.windMps, outline.windFromDeg, { withUnit: false }),
        outline.limitsExceeded.length > 0 && h("small", {}, "outside limits"),
      ),
    );
  const head = [
    column(firstHeading),
    column("Thermals"),
    column("Top", altitude),
    column("Climb", climb),
    column("Wind", wind),
  ];
  return h(
    "table",
    { class: "table opinions" },
    h("thead", {}, h("tr", {}, head)),
    h("tbody", {}, rows.map(line)),
  );
}

export function compareModels({ models, agreement }, launch, widthPx, chooseQuantity) {
  const quantity = QUANTITIES.find(({ name }) => name === viewValue("compare")) ?? QUANTITIES[0];
  const rows = models.map(({ run, outline, hours, isTorn }, n) => {
    const marks = [age(run), freshness(run) === "stale" && "stale", isTorn && "torn"];
    const heading = [run.label, h("small", {}, marks.filter(Boolean).join(", "))];
    return { outline, hours, heading, style: `model-${n % COLOURS}` };
  });
  const spread = ({ run, members, reasons, hours }) => {
    const hasBands = hours.some((hour) => hour.spreads[quantity.key]);
    const bands = hasBands
      ? `The dark band holds half of its ${members} members, and the pale one 80\u00a0%.`
      : "Only the median is known for this quantity.";
    const said = reasons
      .filter(({ kind }) => ENSEMBLE_KINDS.includes(kind))
      .map(({ text }) => text);
    return h(
      "div",
      { class: "topic" },
      h("h3", {}, `Spread in ${run.label}`),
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
    segmented("compare", "Quantity", options, quantity.name, chooseQuantity),
    chart(rows, quantity, launch, widthPx),
    table(rows, "Model"),
    models.filter((model) => model.members).map(spread),
  ];
}

/** Without `chooseRun`, the runs cannot be opened. */
export function compareRuns(runs, model, launch, widthPx, chooseRun) {
  if (runs.length < 2) {
    return h(
      "p",
      { class: "muted" },
      `No earlier run of ${model.run.label} that covers this day is kept.`,
    );
  }
  const rows = runs.map((outline, n) => {
    const isShown = outline.referenceTime === model.run.referenceTime;
    const name = runTime(outline);
    const open = () => chooseRun(n ? outline.referenceTime : null);
    const link = h("button", { class: "link", type: "button", onclick: open }, name);
    const heading = isShown ? [name, h("small", {}, "shown above")] : chooseRun ? link : name;
    return { outline, hours: outline.steps, heading, style: `run-${n}` };
  });
  return [
    h(
      "p",
      { class: "muted" },
      `The top of lift in ${model.run.label}’s last runs. Trust a forecast more when it holds from run to run.`,
    ),
    chart(rows, QUANTITIES[0], launch, widthPx),
    table(rows, "Run, UTC"),
  ];
}

// One quantity through the day, for several models or several runs.

const [HEIGHT_PX, TOP_PX, BOTTOM_PX, LEFT_PX, RIGHT_PX] = [210, 20, 22, 46, 10];
const OUTER = [0, 3];
const INNER = [1, 2];

/** Each of `series` has a `style` and `points`: `{ at, value, spread }`. A null value is a gap. */
function lineChart({ series, daytime, unit, floor, guide, label, widthPx }) {
  const hours = hoursOf(daytime);
  const isShown = ({ at }) => hours[0] <= Date.parse(at) && Date.parse(at) <= hours.at(-1);
  const lines = series.map((each) => ({ ...each, points: each.points.filter(isShown) }));
  const values = lines.flatMap(({ points }) =>
    points.flatMap((p) => [p.value, ...(p.spread ?? [])]),
  );
  const known = values.filter((value) => value !== null);
  if (!known.length) return h("p", { class: "muted" }, `${label}: none in the daytime.`);
  const all = [...known, floor, guide?.value ?? floor];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const range = [low, high + (high - low || 1) * 0.08];
  const [right, bottom] = [widthPx - RIGHT_PX, HEIGHT_PX - BOTTOM_PX];
  const [x, y] = [
    scale([hours[0], hours.at(-1)], [LEFT_PX, right]),
    scale(range, [bottom, TOP_PX]),
  ];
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

  const hourLabel = (ms) =>
    s(
      "text",
      { x: x(ms), y: bottom + 16, "text-anchor": "middle" },
      timeLike(daytime.start, ms).slice(0, 2),
    );
  return s(
    "svg",
    { class: "plot", viewBox: `0 0 ${widthPx} ${HEIGHT_PX}`, role: "img", "aria-label": label },
    ticks(range, 5, unit).map(([value, shown]) => [
      s("path", { class: "grid", d: `M${LEFT_PX} ${y(value)}H${right}` }),
      s(
        "text",
        { x: LEFT_PX - 6, y: y(value) + 4, "text-anchor": "end" },
        number(shown, shown % 1 ? 1 : 0),
      ),
    ]),
    s("text", { x: LEFT_PX - 6, y: 11, "text-anchor": "end" }, unit.symbol),
    hours.filter((_, n) => n % 2 === 0).map(hourLabel),
    lines.map((each) => [band(each, OUTER), band(each, INNER)]),
    lines.map(line).reverse(),
    guide?.value != null && [
      s("path", { class: `level ${guide.style}`, d: `M${LEFT_PX} ${y(guide.value)}H${right}` }),
      s(
        "text",
        { class: `tag ${guide.style}`, x: LEFT_PX + 4, y: y(guide.value) - 5 },
        guide.label,
      ),
    ],
  );
}
