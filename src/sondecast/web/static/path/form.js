// The form, and the query that it stands for. The page's link has the API's own parameters.

import { byId } from "../shared/dom.js";
import { capitalised, units } from "../shared/format.js";
import { viewValue } from "../shared/links.js";

export const form = byId("ask");

const fields = form.elements;
const SINGLES = ["from", "to", "band", "mhz", "power", "noiseFigure", "mode", "polarisation"];
const PAIRS = { heights: ["heightFrom", "heightTo"], gains: ["gainFrom", "gainTo"] };
const NAMES = [...SINGLES, ...Object.keys(PAIRS)];
const USUAL_HEIGHT_M = 10;
// "1,500" is left as it is, for the server to ask which is meant.
const THOUSANDS_OR_DECIMALS = /^[-+]?[1-9]\d{0,2},\d{3}(?!\d)/;

export function linkedQuery() {
  const query = Object.fromEntries(NAMES.map((name) => [name, viewValue(name) || null]));
  return query.mhz ? { ...query, band: null } : query;
}

export function typedQuery() {
  const typed = (name) => fields[name].value.trim();
  const decimal = (name) => {
    const text = typed(name).replace("−", "-");
    return THOUSANDS_OR_DECIMALS.test(text) ? text : text.replace(",", ".");
  };
  // An end that is left empty stays empty, and the server gives it what is usual.
  const pair = (names, convert) => {
    const values = names.map((name) => convert(decimal(name)));
    return names.some(typed) ? values.join(values.join("").includes(",") ? ";" : ",") : null;
  };
  const { symbol, toSi } = units().height;
  const chosen = (name) => (fields[name].selectedOptions[0].defaultSelected ? null : typed(name));
  return {
    from: typed("from"),
    to: typed("to"),
    band: typed("mhz") ? null : typed("band") || null,
    mhz: decimal("mhz") || null,
    heights: pair(PAIRS.heights, (text) => converted(text.replace(symbol, "").trim(), toSi, 3)),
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
  const shownHeight = (text) => converted(text, units().height.convert, 2);
  for (const [name, ends] of Object.entries(PAIRS)) {
    const text = query[name] ?? "";
    const values = text.split(text.includes(";") ? ";" : ",").map(name === "heights" ? shownHeight : String);
    [fields[ends[0]].value, fields[ends[1]].value] = [values[0], values.at(-1)];
  }
  for (const name of PAIRS.heights) fields[name].placeholder = units().height.digits(USUAL_HEIGHT_M);
  for (const label of form.querySelectorAll("[data-unit]")) label.textContent = units().height.symbol;
}

/** What the server assumed where a field was empty. */
export function showAssumed({ from, to, band, frequencyMhz, budget }) {
  const { powerW, noiseFigureDb } = budget;
  const assumed = { gainFrom: from.gainDbi, gainTo: to.gainDbi, mhz: frequencyMhz, power: powerW, noiseFigure: noiseFigureDb };
  for (const [name, value] of Object.entries(assumed)) {
    fields[name].placeholder = fields[name].value ? "Usual" : value;
  }
  choose(fields.band, band ?? "");
  const both = (one, other) => (one === other ? one : `${one} and ${other}`);
  const masts = both(...[from, to].map((end) => units().height.digits(end.antennaM)));
  const parts = [
    fields.mhz.value && `${frequencyMhz}\u00a0MHz`,
    `${powerW}\u00a0W ${budget.mode}`,
    `${both(from.gainDbi, to.gainDbi)}\u00a0dBi`.replaceAll("-", "−"),
    `${masts}\u00a0${units().height.symbol} up`,
  ];
  byId("stations-now").textContent = parts.filter(Boolean).join(" · ");
}

export function swapEnds() {
  for (const [one, other] of [["from", "to"], ...Object.values(PAIRS)]) {
    [fields[one].value, fields[other].value] = [fields[other].value, fields[one].value];
  }
}

/** Shows a refusal beside the field that it names, or clears the last one. */
export function complain(error) {
  const { parameter: name, reason } = error ?? {};
  const blamed = (PAIRS[name] ?? (SINGLES.includes(name) ? [name] : [])).map((each) => fields[each]);
  for (const field of fields) field.ariaInvalid = blamed.includes(field) ? "true" : null;
  byId("complaint").hidden = !error;
  byId("complaint").textContent = reason ? `${capitalised(reason)}.` : error?.message;
  if (blamed[0]?.closest("details")) byId("stations").open = true;
  blamed[0]?.focus();
}

function choose(field, value) {
  const option = [...(field.options ?? [])].find((each) => each.value.toLowerCase() === value.toLowerCase());
  if (option || !field.options) field.value = option?.value ?? value;
}

/** Text that is no number is left for the server to refuse. */
function converted(text, convert, decimals) {
  return text && Number.isFinite(Number(text)) ? Number(convert(Number(text)).toFixed(decimals)) : text;
}
