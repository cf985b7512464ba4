// The list of contacts: filters, which live in the address, and the three answers that follow them.

import { byId, fill, h, refill, segmented } from "../shared/dom.js";
import { onTick } from "../shared/events.js";
import { number, units } from "../shared/format.js";
import { tr, trc, trParts, trn } from "../shared/language.js";
import { address, markSynthetic, onViewChange, setView, viewValue, viewValues } from "../shared/links.js";
import { fetchJson, latestOnly, showEmpty, showFailure, showLoading } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";
import { PER_PAGE, contactTable, groupButtons, mechanismButtons, pager } from "./list.js";
import { createPathMap } from "./path-map.js";
import { bandName, contactAddress, mechanismName, pathName, timeText } from "./wording.js";

const FIELDS = ["search", "band", "confidence", "since", "until"];
const FILTERS = [...FIELDS, "mechanism"];
const TYPING_MS = 300;
const FORMATS = { csv: "CSV", adi: "ADIF", json: "JSON" };
const CONFIDENCES = {
  "": trc("confidence", "Any"),
  high: trc("confidence", "High"),
  medium: trc("confidence", "Medium"),
  low: trc("confidence", "Low"),
};

const form = byId("filters");
const pathMap = createPathMap(byId("map"), { pick: describePath });
const latest = { counts: latestOnly(), list: latestOnly(), paths: latestOnly(), pick: latestOnly() };
const loaded = {};
let refreshing;

const filters = () => viewValues(FILTERS);
const isFiltered = () => Object.values(filters()).some(Boolean);
const order = () => viewValue("order") ?? "newest";
const ask = (name, more) => fetchJson(address(`api/contacts/${name}.json`, { ...filters(), ...more }));

function choose(changes) {
  setView({ page: null, ...changes }, { push: true });
  load();
}

function load({ isRefresh = false } = {}) {
  if (!isRefresh) showFilters();
  const fail = isRefresh ? () => {} : showProblem;
  // Redrawing what has not changed would close an open menu, and drop selected text.
  const ifNew = (name, use) => (answer) => {
    if (!isRefresh || JSON.stringify(answer) !== JSON.stringify(loaded[name])) use(answer);
  };
  return Promise.all([
    loadList(fail, ifNew("list", showList)),
    latest.counts(ask("counts"), ifNew("counts", (counts) => show({ counts })), fail),
    latest.paths(ask("paths", { order: order() }), ifNew("paths", (paths) => showPaths(paths, !isRefresh)), fail),
  ]);
}

/** Imports and backfill change the logbook at any time, and send no event. */
function refresh() {
  if (document.hidden || refreshing) return;
  refreshing = load({ isRefresh: Boolean(loaded.counts && loaded.list) }).finally(() => (refreshing = null));
}

function loadList(fail = showProblem, use = showList) {
  return latest.list(ask("list", { order: order(), page: viewValue("page"), perPage: PER_PAGE }), use, fail);
}

function showList(list) {
  return list.page > list.pages ? turnTo(list.pages, false) : show({ list });
}

function turnTo(page, push = true) {
  setView({ page: page > 1 ? page : null }, { push });
  loadList();
  if (push) byId("list").scrollIntoView();
}

function showProblem(error) {
  loaded.list = null;
  fill(byId("state"));
  fill(byId("totals"));
  showFailure(byId("problem"), tr("the contacts"), error, () => load());
  byId("content").hidden = false;
  byId("clear").disabled = false;
  byId("overview").hidden = byId("list").hidden = byId("export").hidden = true;
}

const option = ([value, name]) => h("option", { value }, name);

function showFilters() {
  const [bands, chosen] = [loaded.counts?.bands.map(({ band }) => band) ?? [], viewValue("band")];
  const options = bands.map((band) => [band, bandName(band)]);
  if (chosen && !bands.includes(chosen)) options.push([chosen, chosen]);
  const all = [["", tr("All bands")], ...options];
  fill(form.elements.band, all.map(option));
  for (const name of FIELDS) {
    const field = form.elements[name];
    if (name === "band" || field !== document.activeElement) field.value = viewValue(name) ?? "";
  }
  byId("clear").disabled = !isFiltered();
}

function show(answer) {
  const { counts, list } = Object.assign(loaded, answer);
  if (!counts || !list) return;
  byId("content").hidden = !counts.inAll;
  if (!counts.inAll) {
    const command = h("code", {}, "sondecast contacts import LOG");
    return showEmpty(byId("state"), tr("No contacts yet"), trParts("Add a Cabrillo, ADIF or EDI log with {command}", { command }));
  }
  fill(byId("state"));
  fill(byId("problem"));
  byId("overview").hidden = !list.total;
  byId("list").hidden = false;
  markSynthetic(counts.synthetic);
  showFilters();
  const all = trn("{count} contact", "{count} contacts", counts.inAll);
  const some = trn("{shown} of {count} contact", "{shown} of {count} contacts", counts.inAll, { shown: number(list.total) });
  fill(byId("totals"), isFiltered() ? some : all);
  refill(byId("mechanisms"), mechanismButtons(counts.mechanisms, viewValue("mechanism"), choose));
  showGroups();
  if (list.total) refill(byId("table"), contactTable(list.contacts, order(), choose));
  else showEmpty(byId("table"), tr("No contact fits"), tr("Widen the dates, or clear the filters."));
  refill(byId("pager"), pager(list, turnTo));
  showExport(list.total);
  if (loaded.unshownPaths) showPaths(loaded.unshownPaths, true);
}

function showExport(total) {
  const link = ([suffix, name]) => {
    const href = address(`api/contacts/export.${suffix}`, filters());
    return h("a", { class: "button", href, download: "", "data-key": suffix }, name);
  };
  const what = trn("Export this contact as", "Export these {count} contacts as", total);
  byId("export").hidden = !total;
  refill(byId("export"), [h("span", { class: "muted" }, what), Object.entries(FORMATS).map(link)]);
}

function showGroups() {
  const grouping = viewValue("by") === "day" ? "day" : "band";
  const regroup = (by) => (setView({ by: by === "day" ? by : null }), showGroups());
  const options = [["band", tr("By band")], ["day", tr("Busiest days")]];
  refill(byId("grouping"), segmented("by", trc("how to group", "Count"), options, grouping, regroup));
  refill(byId("groups"), groupButtons(loaded.counts, grouping, filters(), choose));
}

function showPaths(answer, fit) {
  loaded.paths = answer;
  // A hidden map has no size to fit them to.
  loaded.unshownPaths = byId("map").offsetWidth ? null : answer;
  if (loaded.unshownPaths) return;
  const { paths, isComplete } = answer;
  pathMap.show(paths, { fit });
  const count = number(paths.length);
  const capped = {
    newest: tr("Only the {count} newest paths are drawn. Filter to see others.", { count }),
    oldest: tr("Only the {count} oldest paths are drawn. Filter to see others.", { count }),
    longest: tr("Only the {count} longest paths are drawn. Filter to see others.", { count }),
    shortest: tr("Only the {count} shortest paths are drawn. Filter to see others.", { count }),
  }[order()];
  fill(byId("map-note"), paths.length ? capped : tr("None of these has both locators."));
  byId("map-note").hidden = isComplete && paths.length > 0;
}

function describePath({ contactId, count }, place) {
  const open = ({ station, worked, ...contact }) => {
    const name = pathName(station.call ?? station.locator, worked.call);
    const more = trn("and {count} more on this path", "and {count} more on this path", count - 1);
    const content = h(
      "div",
      { class: "picked" },
      h("a", { href: contactAddress(contactId) }, name),
      h("span", {}, `${bandName(contact.band)} · ${units().distance.text(contact.distanceKm)}`),
      h("span", {}, `${timeText(contact.at)} UTC`),
      mechanismName(contact.mechanism),
      count > 1 && h("span", { class: "muted" }, more),
    );
    pathMap.map.openPopup(content, place);
  };
  const asked = fetchJson(address(`api/contacts/${contactId}/contact.json`));
  latest.pick(asked, open, (error) => pathMap.map.openPopup(h("span", {}, error.message), place));
}

let typing;
form.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  const typed = () => Object.fromEntries(FIELDS.map((name) => [name, form.elements[name].value.trim()]));
  // A year passes through 0002 and 0020 while it is typed.
  const apply = () => form.checkValidity() && choose(typed());
  typing = setTimeout(apply, target.tagName === "SELECT" ? 0 : TYPING_MS);
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  choose(Object.fromEntries([...FILTERS, "order"].map((name) => [name, null])));
});
onViewChange(() => (document.activeElement.blur(), load()));
onPreferenceChange(() => show({}));
onTick(refresh);
fill(form.elements.confidence, Object.entries(CONFIDENCES).map(option));
showLoading(byId("state"), tr("the contacts"));
load();
