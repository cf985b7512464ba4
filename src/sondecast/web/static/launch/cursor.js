// Picks an hour, and a level, on the windgram: by touch, mouse or arrow keys.

import { h, s } from "../shared/dom.js";
import { siteTime } from "../shared/format.js";

const nearest = (items, distance) =>
  items.reduce((best, item) => (distance(item) < distance(best) ? item : best));

/**
 * Gives the `element` to show, and `mark(hour, level)`. `choose(hour, level)` is a decision, and
 * `glance(hour, level)` a mouse passing over, or `glance(null)` when it has left.
 */
export function addCursor({ picture, geometry }, hours, { choose, glance }) {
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
      "aria-label": `${picture.getAttribute("aria-label")}. Arrow keys choose the hour and the height.`,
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
    [index, level] = [
      Math.max(
        0,
        columns.findIndex((column) => column.hour === hour),
      ),
      chosenLevel,
    ];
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
