// The storms that both stations see in one hour: a plan with north up, and where each end aims.

import { fill, h, namedRow, s, table } from "../shared/dom.js";
import { compass, decibels, number, units } from "../shared/format.js";
import { labelled, tr } from "../shared/language.js";
import { isPast, when } from "./answer.js";

const PLAN_PX = 300;
const EDGE_PX = 36;
const SOURCES = {
  radar: tr("Measured by radar."),
  model: tr("Forecast by the model, which seldom has a storm in just the right place."),
};

/** The hour that the reader chose. It outlasts a redrawing. */
let chosenAt = null;

/** Returns nothing unless some hour that is not past has a storm. */
export function rainScatter(path) {
  const hours = path.hours.filter((hour) => hour.storms?.length && !isPast(hour));
  if (!hours.length) return null;
  const body = h("div", { class: "storm-view" });
  const shownHour = () => hours.find((hour) => hour.validAt === chosenAt) ?? hours[0];
  const draw = () => fill(body, plan(path, shownHour().storms), aims(path, shownHour().storms));
  const option = (hour) => {
    return h("option", { value: hour.validAt, selected: hour === shownHour() }, labelled(when(hour.validAt), decibels(hour.storms[0].marginDb)));
  };
  const onchange = ({ target }) => ((chosenAt = target.value), draw());
  draw();
  return h(
    "section",
    { class: "card", id: "rain-scatter" },
    h("div", { class: "storm-head" }, h("h2", {}, tr("Rain scatter")), h("select", { class: "field", "aria-label": tr("Hour of the storms"), onchange }, hours.map(option))),
    body,
  );
}

function aims(path, storms) {
  const { distance } = units();
  const aim = ({ bearingDeg, elevationDeg, rangeKm }) => [
    h("b", {}, `${number(Math.round(bearingDeg) % 360)}°`),
    " ",
    h("span", { class: "unbroken" }, tr("at {elevation}°", { elevation: `${elevationDeg < 0 ? "" : "+"}${number(elevationDeg, 1)}` })),
    h("small", { class: "muted" }, distance.text(rangeKm)),
  ];
  const row = (storm, n) =>
    namedRow(
      {},
      [`${n + 1}.\u00a0${storm.locator}`, h("small", { class: "muted" }, `${number(storm.reflectivityDbz)} dBZ`)],
      aim(storm.from),
      aim(storm.to),
      h("td", { class: "least unbroken" }, decibels(storm.marginDb)),
    );
  const headings = [path.from, path.to].map(({ name }) => tr("{station} aims", { station: name }));
  const listed = table({ class: "table" }, [tr("Storm"), ...headings, tr("Margin")], storms.map(row));
  const sources = [...new Set(storms.map(({ source }) => SOURCES[source]))];
  const notes = [tr("Bearing from true north, and elevation."), ...sources, tr("Each storm is taken to be 5 km tall.")];
  listed.caption = h("caption", { class: "muted small" }, notes.join(" "));
  return listed;
}

function plan(path, storms) {
  const place = (bearingDeg, km) => [km * Math.sin((bearingDeg * Math.PI) / 180), -km * Math.cos((bearingDeg * Math.PI) / 180)];
  const places = [[0, 0], place(path.from.bearingDeg, path.distanceKm), ...storms.map(({ from }) => place(from.bearingDeg, from.rangeKm))];
  const spans = [0, 1].map((axis) => places.map((it) => it[axis])).map((values) => [Math.min(...values), Math.max(...values)]);
  const pxPerKm = (PLAN_PX - 2 * EDGE_PX) / Math.max(...spans.map(([low, high]) => high - low));
  const [first, last, ...spots] = places.map((it) => spans.map(([low, high], axis) => PLAN_PX / 2 + pxPerKm * (it[axis] - (low + high) / 2)));
  const legs = (spot, n) => s("polyline", { class: n ? "leg" : "leg is-best", points: [first, spot, last].join(" ") });
  const storm = ([x, y], n) =>
    s("g", { class: storms[n].marginDb < 0 ? "spot is-weak" : "spot" }, s("circle", { cx: x, cy: y, r: 10 }), s("text", { x, y: y + 4 }, `${n + 1}`));
  const station = ([x, y], [, otherY], name) =>
    s("g", { class: "station" }, s("circle", { cx: x, cy: y, r: 4.5 }), s("text", { x, y: y + (y >= otherY ? 25 : -16) }, name));
  return s(
    "svg",
    { class: "storm-plan", viewBox: `0 0 ${PLAN_PX} ${PLAN_PX}`, role: "img", "aria-label": tr("The stations and the storms from above, with north up") },
    s("polyline", { class: "direct", points: [first, last].join(" ") }),
    spots.map(legs),
    station(first, last, path.from.name),
    station(last, first, path.to.name),
    spots.map(storm),
    s("text", { class: "north", x: 20, y: 18 }, `↑ ${compass(0)}`),
  );
}
