// One hour's air against height, in the reader's own units and with no skew to learn.

import { h, s } from "../shared/dom.js";
import { number, siteTime, units } from "../shared/format.js";
import { tr, trc } from "../shared/language.js";
import { levelLine, polyline, scale, textAround, textBefore, ticks, valueAxis } from "../shared/scales.js";
import { windArrow } from "../soaring/wording.js";

const [HEIGHT_PX, TOP_PX, BOTTOM_PX, LEFT_PX, WIND_PX] = [400, 22, 24, 46, 56];
const ROW_PX = 15;

function extent(values, margin) {
  const known = values.filter((value) => value !== null);
  return [Math.min(...known) - margin, Math.max(...known) + margin];
}

/** Draws one hour's sounding on the whole day's scales, so that stepping shows what changes. */
export function sounding(hours, hour, launchM, widthPx) {
  const { height, temperature, wind } = units();
  if (hour.levels.length < 2)
    return h("p", { class: "muted" }, tr("The model has no levels aloft at this hour."));
  const all = hours.flatMap((each) => each.levels);
  const heightsM = extent([...all.map((level) => level.heightM), launchM], 60);
  const temperaturesC = extent(
    [
      ...all.flatMap((level) => [level.temperatureC, level.dewPointC]),
      ...hours.map(({ parcel }) => parcel[1]?.[1] ?? null),
    ],
    2,
  );
  const [right, bottom] = [widthPx - WIND_PX, HEIGHT_PX - BOTTOM_PX];
  const [x, y] = [scale(temperaturesC, [LEFT_PX, right]), scale(heightsM, [bottom, TOP_PX])];
  const [ground] = hour.levels;

  const grid = [
    valueAxis(ticks(heightsM, 8, height), [LEFT_PX, right], y),
    ticks(temperaturesC, 7, temperature).map(([celsius, shown]) => [
      s("path", { class: "grid", d: `M${x(celsius)} ${TOP_PX}V${bottom}` }),
      textAround(x(celsius), bottom + 16, number(shown)),
    ]),
    textBefore(LEFT_PX - 6, 11, height.symbol),
    s("text", { x: right + 12, y: bottom + 16 }, temperature.symbol),
    textBefore(widthPx, 11, wind.symbol),
  ];
  const curve = (name, key) => {
    const points = hour.levels.map((level) =>
      level[key] === null ? null : [x(level[key]), y(level.heightM)],
    );
    return s("path", { class: `curve ${name}`, d: polyline(points) });
  };
  const thermal = hour.parcel
    .filter(([, celsius]) => celsius >= temperaturesC[0])
    .map(([heightM, celsius]) => [x(celsius), y(heightM)]);
  const rule = (name, heightM, words, isBelow) =>
    heightM !== null &&
    heightM <= heightsM[1] && [
      levelLine(`level ${name}`, [LEFT_PX, right], y(heightM)),
      s(
        "text",
        {
          class: `tag ${name}`,
          x: name === "launch" ? LEFT_PX + 4 : right - 2,
          y: y(heightM) + (isBelow ? 14 : -5),
        },
        `${words} ${units()[name === "launch" ? "height" : "altitude"].text(heightM)}`,
      ),
    ];
  let lastY = Infinity;
  const winds = hour.levels.map(({ heightM, windMps, windFromDeg }) => {
    if (windMps === null || lastY - y(heightM) < ROW_PX) return null;
    lastY = y(heightM);
    const speed = s(
      "text",
      { class: "speed", x: widthPx, y: lastY + 4, "text-anchor": "end" },
      wind.digits(windMps),
    );
    return [windArrow(right + 22, lastY, { windMps, windFromDeg }), speed];
  });
  const label = tr("Temperature, dew point and wind against height at {time}", { time: siteTime(hour.at) });
  const key = (name, words) => h("li", {}, h("i", { class: `line-key ${name}` }), words);
  return [
    s(
      "svg",
      { class: "plot", viewBox: `0 0 ${widthPx} ${HEIGHT_PX}`, role: "img", "aria-label": label },
      s("rect", {
        class: "ground",
        x: LEFT_PX,
        y: y(ground.heightM),
        width: right - LEFT_PX,
        height: bottom - y(ground.heightM),
      }),
      grid,
      s("path", { class: "curve thermal", d: polyline(thermal) }),
      curve("dew-point", "dewPointC"),
      curve("temperature", "temperatureC"),
      rule("launch", launchM, trc("the place to take off", "Launch"), false),
      rule("lift", hour.topM, tr("Top of lift"), y(hour.topM) < bottom - 2 * ROW_PX),
      rule("cloud", hour.cloudBaseM, hour.isBlue ? trc("a height follows", "Blue: cloud would need") : tr("Cloud base"), false),
      winds,
    ),
    h(
      "ul",
      { class: "keys" },
      key("temperature", tr("Temperature")),
      key("dew-point", tr("Dew point")),
      key("thermal", tr("A rising thermal")),
    ),
  ];
}
