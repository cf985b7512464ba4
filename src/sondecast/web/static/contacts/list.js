// A page of contacts, and the counts by mechanism, band and day that narrow it.

import { TICK, h, icon, table } from "../shared/dom.js";
import { ABSENT, number, units, utcTime } from "../shared/format.js";
import { labelled, tr, trc } from "../shared/language.js";
import {
  MECHANISMS,
  bandName,
  colourOf,
  contactAddress,
  dayText,
  mechanismName,
  sum,
} from "./wording.js";

export const PER_PAGE = 50;

export function contactTable(contacts, order, choose) {
  const sortable = (title, first, second, className) => {
    const direction = { [first]: "descending", [second]: "ascending" }[order];
    const onclick = () => choose({ order: order === first ? second : first });
    const button = h("button", { type: "button", "data-key": first, onclick }, title);
    return h("th", { class: className, scope: "col", "aria-sort": direction }, button);
  };
  const time = sortable(tr("Time, UTC"), "newest", "oldest");
  const distance = sortable(tr("Distance"), "longest", "shortest", "distance");
  const headings = [time, trc("radio", "Band"), tr("Station"), trc("the other station", "Worked"), distance, tr("Mechanism")];
  return table({ class: "table contacts" }, headings, contacts.map(row));
}

function row(contact) {
  const { at, station, worked, confidence } = contact;
  const aside = (text, name = "") => text && h("span", { class: `muted ${name}` }, ` ${text}`);
  const title = tr("In both stations’ logs");
  const tick = h("span", { class: "confirmed", role: "img", title, "aria-label": title }, icon(TICK));
  const link = h("a", { href: contactAddress(contact.id), "data-key": contact.id }, worked.call);
  const isUnsure = confidence === "low" && contact.mechanism !== "unknown";
  return h(
    "tr",
    {},
    h("td", { class: "time" }, dayText(at), aside(utcTime(at))),
    h("td", { class: "band" }, bandName(contact.band), aside(contact.mode, "mode")),
    h("td", { class: "station", "data-by": trc("before the call sign that logged it", "by") }, station.call ?? ABSENT, aside(station.locator)),
    h("td", { class: "worked" }, link, aside(worked.locator), contact.twinId && tick),
    h("td", { class: "distance" }, units().distance.text(contact.distanceKm)),
    h("td", { class: "how" }, mechanismName(contact.mechanism), isUnsure && aside(trc("a mechanism", "unsure"), "small")),
  );
}

export function pager({ page, pages, total }, turnTo) {
  const button = (label, to, isEnd) => {
    const attributes = { class: `button${isEnd ? " end" : ""}`, type: "button", "data-key": label };
    const disabled = to < 1 || to > pages || to === page;
    return h("button", { ...attributes, disabled, onclick: () => turnTo(to) }, label);
  };
  const [first, last] = [(page - 1) * PER_PAGE + 1, Math.min(total, page * PER_PAGE)];
  return (
    pages > 1 && [
      button(trc("a page", "First"), 1, true),
      button(trc("a page", "Previous"), page - 1),
      h("span", { class: "muted" }, tr("{first}–{last} of {total}", { first: number(first), last: number(last), total: number(total) })),
      button(trc("a page", "Next"), page + 1),
      button(trc("a page", "Last"), pages, true),
    ]
  );
}

// Counts by mechanism, band and day. Each is a button that narrows the list to itself.

function filterButton(className, key, isChosen, onclick, ...children) {
  const attributes = { class: className, type: "button", "aria-pressed": String(isChosen) };
  return h("button", { ...attributes, "data-key": key, onclick }, children);
}

export function mechanismButtons(counts, chosen, choose) {
  const button = (name) => {
    const onclick = () => choose({ mechanism: name === chosen ? null : name });
    const count = h("span", { class: "count" }, number(counts[name] ?? 0));
    return filterButton("button", name, name === chosen, onclick, mechanismName(name), count);
  };
  return Object.keys(MECHANISMS).filter((name) => counts[name] || name === chosen).map(button);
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
    return filterButton(
      "group",
      name,
      isChosen,
      () => choose(isChosen ? undone : filter),
      h("strong", {}, name),
      bar(group.mechanisms, most),
      h("span", {}, number(sum(group.mechanisms))),
      h("span", { class: "muted" }, units().distance.text(group.longestKm)),
    );
  });
  const titles = [grouping === "day" ? tr("Day, UTC") : trc("radio", "Band"), tr("Contacts"), trc("distance", "Longest")];
  const head = h("div", { class: "group group-head" }, titles.map((title) => h("span", {}, title)));
  return [head, buttons];
}

function bar(counts, most) {
  const part = ([name, count]) =>
    h("span", {
      title: labelled(MECHANISMS[name], number(count)),
      style: { ...colourOf(name), width: `${(100 * count) / most}%` },
    });
  return h("span", { class: "bar", "aria-hidden": "true" }, Object.entries(counts).map(part));
}
