// The transport figures of the last day, hour by hour and host by host.

import { h, s, segmented } from "../shared/dom.js";
import { ABSENT, HOUR_MS, deviceTime, number } from "../shared/format.js";
import { scale, ticks } from "../shared/scales.js";
import { viewValue } from "../shared/view.js";
import { card, table, zoneName } from "./sections.js";

const [HEIGHT_PX, TOP_PX, BOTTOM_PX, LEFT_PX] = [190, 20, 22, 44];
const HOURS = 25;
const MIB = 2 ** 20;

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const meanMs = (rows, key) =>
  sum(rows, "requests") ? (1000 * sum(rows, key)) / sum(rows, "requests") : null;

const MEASURES = [
  { name: "bytes", title: "Download", unit: "MiB", of: (rows) => sum(rows, "bytes") / MIB },
  { name: "requests", title: "Requests", unit: "", of: (rows) => sum(rows, "requests") },
  { name: "failures", title: "Failures", unit: "", of: (rows) => sum(rows, "failures") },
  { name: "time", title: "Mean time", unit: "ms", of: (rows) => meanMs(rows, "requestS") },
  { name: "wait", title: "Mean wait", unit: "ms", of: (rows) => meanMs(rows, "waitingS") },
];

const figure = (value) =>
  value === null ? ABSENT : number(value, value % 1 && value < 10 ? 1 : 0);

function bars(transport, endsAt, measure, widthPx) {
  const lastMs = Math.floor(Date.parse(endsAt) / HOUR_MS) * HOUR_MS;
  const hours = Array.from({ length: HOURS }, (_, n) => {
    const ms = lastMs - (HOURS - 1 - n) * HOUR_MS;
    return { ms, value: measure.of(transport.filter(({ at }) => Date.parse(at) === ms)) };
  });
  const range = [0, Math.max(1, ...hours.map(({ value }) => value)) * 1.05];
  const [bottom, stepPx] = [HEIGHT_PX - BOTTOM_PX, (widthPx - LEFT_PX - 8) / HOURS];
  const y = scale(range, [bottom, TOP_PX]);
  const stride = stepPx < 20 ? 6 : 3;
  const bar = ({ ms, value }, n) => {
    const x = LEFT_PX + n * stepPx;
    const height = value ? Math.max(1.5, bottom - y(value)) : 0;
    const words = `${deviceTime(ms)}: ${figure(value)} ${measure.unit}`;
    return [
      value > 0 &&
        s(
          "rect",
          { x: x + 1.5, y: bottom - height, width: stepPx - 3, height, rx: 2 },
          s("title", {}, words),
        ),
      n % stride === 0 &&
        s(
          "text",
          {
            x: n === HOURS - 1 ? widthPx - 18 : x + stepPx / 2,
            y: bottom + 16,
            "text-anchor": "middle",
          },
          deviceTime(ms),
        ),
    ];
  };
  return s(
    "svg",
    {
      class: `bars bars-${measure.name}`,
      viewBox: `0 0 ${widthPx} ${HEIGHT_PX}`,
      role: "img",
      "aria-label": `${measure.title} by hour`,
    },
    ticks(range, 4).map(([value]) => [
      s("path", { d: `M${LEFT_PX} ${y(value)}H${widthPx}` }),
      s("text", { x: LEFT_PX - 6, y: y(value) + 4, "text-anchor": "end" }, figure(value)),
    ]),
    s("text", { x: LEFT_PX - 6, y: 10, "text-anchor": "end" }, measure.unit),
    hours.map(bar),
  );
}

export function wire({ transport, generatedAt }, widthPx, choose) {
  const title = "Transport in the last 24 hours";
  if (!transport.length)
    return card(title, h("p", { class: "muted" }, "The service has fetched nothing."));
  const measure = MEASURES.find(({ name }) => name === viewValue("measure")) ?? MEASURES[0];
  const hostRow = (host) => {
    const rows = transport.filter((row) => row.host === host);
    const feeds = [...new Set(rows.map((row) => row.feed))].join(", ");
    return [
      [host, h("small", {}, feeds)],
      ...MEASURES.slice(0, 4).map((each) => figure(each.of(rows))),
    ];
  };
  const hosts = [...new Set(transport.map((row) => row.host))].sort();
  return card(
    title,
    segmented(
      "measure",
      "Figure",
      MEASURES.map((each) => [each.name, each.title]),
      measure.name,
      choose,
    ),
    bars(transport, generatedAt, measure, widthPx),
    h(
      "p",
      { class: "muted small" },
      `Hours are in ${zoneName()}. A request’s wait is the part of its time before the first byte.`,
    ),
    table(["Host", "MiB", "Requests", "Failed", "Mean ms"], hosts.map(hostRow)),
  );
}
