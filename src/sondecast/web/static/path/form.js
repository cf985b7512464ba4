// The form, and the query that it stands for. The page's link has the API's own parameters.

import { byId } from "../shared/dom.js";
import { units } from "../shared/format.js";
import { viewValue } from "../shared/view.js";

export const form = byId("ask");

const fields = form.elements;
const SINGLES = ["from", "to", "band", "power", "noiseFigure", "mode", "polarisation"];
const PAIRS = { heights: ["heightFrom", "heightTo"], gains: ["gainFrom", "gainTo"] };
const NAMES = [...SINGLES, ...Object.keys(PAIRS)];
const USUAL_HEIGHT_M = 10;

export function linkedQuery() {
  return Object.fromEntries(NAMES.map((name) => [name, viewValue(name) || null]));
}

export function typedQuery() {
  const typed = (name) => fields[name].value.trim();
  const decimal = (name) => typed(name).replace(/,(?!\d{3}$)/, ".").replace(",", "");
  // An end that is left empty has what its placeholder shows, or else the other end's value.
  const pair = (names, convert) => {
    const values = names.map((name) => decimal(name) || fields[name].placeholder.match(/\d.*/)?.[0]).filter(Boolean);
    return names.some(typed) ? values.map(convert).join(",") : null;
  };
  const chosen = (name) => (fields[name].selectedOptions[0].defaultSelected ? null : typed(name));
  return {
    from: typed("from"),
    to: typed("to"),
    band: typed("band"),
    heights: pair(PAIRS.heights, (text) => converted(text, units().height.toSi, 3)),
    gains: pair(PAIRS.gains, String),
    power: decimal("power") || null,
    noiseFigure: decimal("noiseFigure") || null,
    mode: chosen("mode"),
    polarisation: chosen("polarisation"),
  };
}

export function showQuery(query) {
  form.reset();
  for (const name of SINGLES) if (query[name]) choose(fields[name], query[name]);
  const shownHeight = (text) => converted(text, units().height.convert, 1);
  for (const [name, ends] of Object.entries(PAIRS)) {
    const values = query[name]?.split(",").map(name === "heights" ? shownHeight : String) ?? [""];
    [fields[ends[0]].value, fields[ends[1]].value] = [values[0], values.at(-1)];
  }
  for (const name of PAIRS.heights) fields[name].placeholder = shownHeight(USUAL_HEIGHT_M);
  for (const label of form.querySelectorAll("[data-unit]")) label.textContent = units().height.symbol;
}

/** What the server assumed where a field was empty. */
export function showAssumed({ from, to, band, budget }) {
  const assumed = { gainFrom: from.gainDbi, gainTo: to.gainDbi, power: budget.powerW, noiseFigure: budget.noiseFigureDb };
  for (const [name, value] of Object.entries(assumed)) {
    if (!fields[name].value) fields[name].placeholder = value;
  }
  choose(fields.band, band);
  const both = (one, other) => (one === other ? one : `${one} and ${other}`);
  const masts = both(...[from, to].map((end) => units().height.digits(end.antennaM)));
  byId("stations-now").textContent =
    `${budget.powerW}\u00a0W ${budget.mode} · ${both(from.gainDbi, to.gainDbi)}\u00a0dBi · ${masts}\u00a0${units().height.symbol} up`;
}

export function swapEnds() {
  for (const [one, other] of [["from", "to"], ...Object.values(PAIRS)]) {
    [fields[one].value, fields[other].value] = [fields[other].value, fields[one].value];
  }
}

/** Shows a refusal beside the field that it names, or clears the last one. */
export function complain(error) {
  const [, name, reason] = error?.message.match(/^The server says: (\w+): (.*)$/s) ?? [];
  const blamed = (PAIRS[name] ?? (SINGLES.includes(name) ? [name] : [])).map((each) => fields[each]);
  for (const field of fields) field.ariaInvalid = blamed.includes(field) ? "true" : null;
  byId("complaint").hidden = !error;
  byId("complaint").textContent = reason ? reason[0].toUpperCase() + reason.slice(1) : error?.message;
  if (blamed[0]?.closest("details")) byId("stations").open = true;
  blamed[0]?.focus();
}

function choose(field, value) {
  const option = [...(field.options ?? [])].find((each) => each.value.toLowerCase() === value.toLowerCase());
  if (option || !field.options) field.value = option?.value ?? value;
}

/** Text that is no number is left for the server to refuse. */
function converted(text, convert, decimals) {
  return Number.isFinite(Number(text)) ? Number(convert(Number(text)).toFixed(decimals)) : text;
}
