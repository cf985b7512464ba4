// One quantity through the day, for several models or several runs.

import { h, s } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { polyline, scale, ticks } from "../shared/scales.js";
import { hoursOf, timeLike } from "../soaring/wording.js";

const [HEIGHT_PX, TOP_PX, BOTTOM_PX, LEFT_PX, RIGHT_PX] = [210, 20, 22, 46, 10];
const OUTER = [0, 3];
const INNER = [1, 2];

/** Each of `series` has a `style` and `points`: `{ at, value, spread }`. A null value is a gap. */
export function lineChart({ series, daytime, unit, floor, guide, label, widthPx }) {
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
