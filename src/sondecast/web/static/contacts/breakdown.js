// Counts by mechanism, band and day. Each is a button that narrows the list to itself.

import { h } from "../shared/dom.js";
import { number, units } from "../shared/format.js";
import { MECHANISMS, bandName, colourOf, dayText, mechanismName, sum } from "./wording.js";

export function mechanismButtons(counts, chosen, choose) {
  const offered = Object.keys(MECHANISMS).filter((name) => counts[name] || name === chosen);
  return offered.map((name) =>
    h(
      "button",
      {
        class: "button",
        type: "button",
        "aria-pressed": String(name === chosen),
        "data-key": name,
        onclick: () => choose({ mechanism: name === chosen ? null : name }),
      },
      mechanismName(name),
      h("span", { class: "count" }, number(counts[name] ?? 0)),
    ),
  );
}

export function groupButtons(counts, grouping, filters, choose) {
  const groups =
    grouping === "day"
      ? counts.busiestDays.map((it) => [it, dayText(it.day), { since: it.day, until: it.day }])
      : counts.bands.map((it) => [it, bandName(it.band), { band: it.band }]);
  const most = Math.max(...groups.map(([group]) => sum(group.mechanisms)));
  const buttons = groups.map(([group, name, filter]) => {
    const isChosen = Object.entries(filter).every(([key, value]) => filters[key] === value);
    const undone = Object.fromEntries(Object.keys(filter).map((key) => [key, null]));
    return h(
      "button",
      {
        class: "group",
        type: "button",
        "aria-pressed": String(isChosen),
        "data-key": name,
        onclick: () => choose(isChosen ? undone : filter),
      },
      h("strong", {}, name),
      bar(group.mechanisms, most),
      h("span", {}, number(sum(group.mechanisms))),
      h("span", { class: "muted" }, units().distance.text(group.longestKm)),
    );
  });
  const titles = [grouping === "day" ? "Day, UTC" : "Band", "Contacts", "Longest"];
  const head = h("div", { class: "group group-head" }, titles.map((title) => h("span", {}, title)));
  return [head, buttons];
}

function bar(counts, most) {
  const part = ([name, count]) =>
    h("span", {
      title: `${MECHANISMS[name]}: ${number(count)}`,
      style: { ...colourOf(name), width: `${(100 * count) / most}%` },
    });
  return h("span", { class: "bar", "aria-hidden": "true" }, Object.entries(counts).map(part));
}
