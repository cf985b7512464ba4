// Every band by hour at a place. A click on a cell puts that band and hour on the map.

import { h } from "../shared/dom.js";
import { ABSENT } from "../shared/format.js";
import { missingBetween, validMs } from "./hours.js";
import { scoreStyle } from "./palette.js";
import { pause } from "./player.js";
import { chooseBand, chooseHour, state } from "./state.js";
import { dayAndTimeText, hourText } from "./times.js";

export function bandTable(hours) {
  const { bands, scoreLegend } = state.manifest;
  const marks = (hour, at) =>
    [
      validMs(hour) === state.atMs && "is-shown",
      at > 0 && missingBetween(hours[at - 1], hour) && "after-gap",
    ]
      .filter(Boolean)
      .join(" ") || null;

  const head = (hour, at) => {
    const title = dayAndTimeText(hour.validAt);
    return h("th", { scope: "col", class: marks(hour, at), title }, hourText(hour.validAt));
  };
  const row = ({ name, label }) => {
    const cell = (hour, at) => {
      const score = hour.bands[name]?.score;
      const onclick = () => (pause(), chooseBand(name), chooseHour(hour));
      const style = scoreStyle(scoreLegend, score);
      return h("td", { class: marks(hour, at), style, onclick }, `${score ?? ABSENT}`);
    };
    const attributes = { class: name === state.band ? "is-shown" : null };
    return h("tr", attributes, h("th", { scope: "row" }, label), hours.map(cell));
  };

  const title = "Every band, by hour";
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Band"), hours.map(head))),
    h("tbody", {}, bands.map(row)),
  );
  const scroller = { class: "band-table", tabindex: 0, role: "group", "aria-label": title };
  return h(
    "section",
    {},
    h("h3", {}, title),
    h("div", { ...scroller, "data-key": "bands" }, table),
  );
}

/** Scrolls to `leftPx`, or further if the shown hour would be out of sight there. */
export function keepShownInSight(scroller, leftPx) {
  const shown = scroller.querySelector("thead .is-shown");
  const namesPx = scroller.querySelector("th").offsetWidth;
  scroller.scrollLeft = leftPx;
  if (!shown) return;
  const at = shown.offsetLeft - leftPx;
  if (at < namesPx || at + shown.offsetWidth > scroller.clientWidth) {
    scroller.scrollLeft = shown.offsetLeft - namesPx - shown.offsetWidth;
  }
}
