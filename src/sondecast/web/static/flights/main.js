// How the forecast has done against the club's flights. These are only totals.

import { byId, fill, h, namedRow, table } from "../shared/dom.js";
import { dayName } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { markSynthetic } from "../shared/links.js";
import { fetchJson, latestOnly, showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";
import { flightsAddress } from "../soaring/api.js";

const [holder, run] = [byId("scores"), latestOnly()];

/** The interval is set apart, so that a phone can put it under the figure. */
const cell = ({ text, interval }) => h("td", {}, text, interval && h("small", {}, ` (${interval})`));

function scoreTable({ title, headings, rows }, groupStarts) {
  const row = ([model, ...cells], at) =>
    namedRow({ class: groupStarts.includes(at) ? "begins" : null }, model.text, ...cells.map(cell));
  const whole = table({ class: "table" }, headings, rows.map(row));
  const region = { class: "scrolling", tabindex: 0, role: "group", "aria-label": title };
  return h("section", { class: "card stack" }, h("h2", {}, title), h("div", region, whole));
}

function show({ skill, report }) {
  if (!skill) {
    const how = tr("The club adds IGC files with “sondecast flights import”. Only totals appear here.");
    return showEmpty(holder, tr("No flights yet"), how);
  }
  markSynthetic(skill.synthetic);
  const groupStarts = [skill.byModel.length, skill.byModel.length + skill.byLead.length];
  const day = dayName(skill.generatedAt.slice(0, 10), { dateStyle: "long" });
  fill(
    holder,
    h("section", { class: "card stack" }, report.summary.map((words) => h("p", {}, words))),
    report.key.map((words) => h("p", { class: "muted" }, words)),
    report.tables.map((each) => scoreTable(each, groupStarts)),
    h("p", { class: "muted small" }, tr("Scored on {day}. No forecast is changed by these figures.", { day })),
  );
}

function load() {
  const fail = (error) => showFailure(holder, tr("the scores"), error, load);
  run(fetchJson(flightsAddress(["skill"])), show, fail);
}

showLoading(holder, tr("the scores"));
onPreferenceChange(load);
load();
