// The form, and the query that it stands for. The page's link has the API's own parameters.

import { byId, fill, h } from "../shared/dom.js";
import { capitalised, units } from "../shared/format.js";
import { language, listed, tr, trc, withOwnMarks } from "../shared/language.js";
import { viewValue } from "../shared/links.js";

export const form = byId("ask");

const fields = form.elements;
const SINGLES = ["from", "to", "band", "mhz", "mode", "polarisation"];
const USUAL = tr("Usual");
const ENDS = {
  from: { suffix: "From", label: trc("end of a path", "From"), legend: tr("The From end"), where: tr("at From") },
  to: { suffix: "To", label: trc("end of a path", "To"), legend: tr("The To end"), where: tr("at To") },
};
const SURROUNDINGS = {
  city: trc("surroundings", "City"),
  residential: trc("surroundings", "Residential"),
  rural: trc("surroundings", "Rural"),
  quiet: trc("surroundings", "Quiet"),
};
// By parameter. `stem` starts its two fields' names, and `key` is that of an end in the answer.
const EACH_END = {
  heights: { stem: "height", key: "antennaM", label: tr("Mast"), unit: "m" },
  gains: { stem: "gain", key: "gainDbi", label: trc("antenna", "Gain"), unit: "dBi", isSigned: true },
  power: { stem: "power", key: "powerW", label: trc("transmitter", "Power"), unit: "W" },
  feedLoss: { stem: "feedLoss", key: "feedLossDb", label: tr("Feed loss"), unit: "dB" },
  noiseFigure: { stem: "noiseFigure", key: "noiseFigureDb", label: tr("Noise figure"), unit: "dB" },
  noise: { stem: "noise", key: "surroundings", label: tr("Surroundings"), choices: SURROUNDINGS },
};
const PAIRS = Object.fromEntries(Object.entries(EACH_END).map(([name, { stem }]) => [name, [`${stem}From`, `${stem}To`]]));
// In the others, a lone comma may be a decimal one.
const PARTED_BY_COMMA = ["heights", "gains", "noise"];
const NAMES = [...SINGLES, ...Object.keys(PAIRS)];
// "1,500" is left as it is, for the server to ask which is meant.
const THOUSANDS_OR_DECIMALS = /^[-+]?[1-9]\d{0,2},\d{3}(?!\d)/;

function equipmentFields([side, { suffix, legend, where }]) {
  const field = ({ stem, label, unit, isSigned, choices }) => {
    const attributes = { class: "field", name: stem + suffix };
    const options = Object.entries({ "": USUAL, ...choices }).map(([value, name]) => h("option", { value }, name));
    return h(
      "label",
      {},
      h("span", {}, label, h("span", { class: "unseen" }, ` ${where}`), unit && [", ", h("span", { "data-unit": stem }, unit)]),
      // A phone's decimal keys have no minus sign.
      choices ? h("select", attributes, options) : h("input", { ...attributes, placeholder: USUAL, inputmode: !isSigned && "decimal", maxlength: 20 }),
    );
  };
  const own = tr("Your station, from the settings. Others who open this link get usual equipment.");
  return h(
    "fieldset",
    {},
    h("legend", {}, `${legend} `, h("span", { class: "muted", id: `own-${side}`, hidden: true }, own)),
    h("div", { class: "equipment" }, Object.values(EACH_END).map(field)),
  );
}

fill(byId("each-end"), Object.entries(ENDS).map(equipmentFields));
for (const label of form.querySelectorAll("[data-end]")) fill(label, ENDS[label.dataset.end].label);
for (const option of fields.band.options) option.text = withOwnMarks(option.text);
fill(fields.band.lastElementChild, trc("radio band", "Other"));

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
  const { symbol, toSi } = units().height;
  const metres = (text) => converted(text.replace(symbol, "").trim(), toSi, 3);
  const pair = ([name, ends]) => {
    const [one, other] = ends.map(decimal).map(name === "heights" ? metres : String);
    const mark = PARTED_BY_COMMA.includes(name) && !`${one}${other}`.includes(",") ? "," : ";";
    return [name, one === other && !`${one}`.includes(",") ? `${one}` || null : `${one}${mark}${other}`];
  };
  return {
    from: typed("from"),
    to: typed("to"),
    band: typed("mhz") ? null : typed("band") || null,
    mhz: decimal("mhz") || null,
    ...Object.fromEntries(Object.entries(PAIRS).map(pair)),
    mode: typed("mode") || null,
    polarisation: typed("polarisation") || null,
  };
}

const figure = (value) => withOwnMarks(`${value}`);
const shownHeight = (text) => converted(text, units().height.convert, 2);

export function showQuery(query) {
  form.reset();
  for (const name of SINGLES) if (query[name]) choose(fields[name], query[name]);
  for (const [name, ends] of Object.entries(PAIRS)) {
    const text = query[name] ?? "";
    const values = text.split(PARTED_BY_COMMA.includes(name) && !/[;/]/.test(text) ? "," : /[;/]/);
    [values[0], values.at(-1)].forEach((value, side) => {
      choose(fields[ends[side]], name === "heights" ? `${shownHeight(value)}` : value);
    });
  }
  for (const label of form.querySelectorAll("[data-unit=height]")) label.textContent = units().height.symbol;
}

/** What the server assumed where a field was empty. */
export function showAssumed(path) {
  const { from, to, band, frequencyMhz, budget } = path;
  for (const [name, { key }] of Object.entries(EACH_END)) {
    [from, to].forEach((end, side) => {
      const field = fields[PAIRS[name][side]];
      const value = name === "heights" ? shownHeight(`${end[key]}`) : end[key];
      // Only the server knows whether a link's "100,10" was one number or two.
      if (field.value.includes(",") && field !== document.activeElement) field.value = value;
      if (name === "noise") assume(field, value ?? `${figure(end.skyNoiseDb)} dB`);
      else assume(field, name === "heights" ? units().height.digits(end[key]) : figure(value));
    });
  }
  assume(fields.mhz, figure(frequencyMhz));
  assume(fields.mode, budget.mode);
  assume(fields.polarisation, path.polarisation);
  choose(fields.band, band ?? "");
  for (const side of ["from", "to"]) byId(`own-${side}`).hidden = !path[side].isOwn;
  const both = (read) => listed([...new Set([from, to].map(read))]);
  const parts = [
    fields.mhz.value && `${figure(frequencyMhz)}\u00a0MHz`,
    `${both((end) => figure(end.powerW))}\u00a0W ${budget.mode}`,
    `${both((end) => figure(end.gainDbi))}\u00a0dBi`.replaceAll("-", "−"),
    tr("{height} up", { height: `${both((end) => units().height.digits(end.antennaM))}\u00a0${units().height.symbol}` }),
  ];
  byId("stations-now").textContent = parts.filter(Boolean).join(" · ");
}

function assume(field, value) {
  if (!field.options) return (field.placeholder = field.value ? USUAL : value);
  // In English, a choice's value is its word.
  const choice = [...field.options].find((option) => language !== "en" && option.value === value);
  field.options[0].textContent = field.value ? USUAL : `(${choice?.text ?? value})`;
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
