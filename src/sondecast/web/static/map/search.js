// The search box, which finds a locator, a position or a town.

import { byId, fill, h } from "../shared/dom.js";
import { parsePlace, placeAt } from "./places.js";
import { choosePoint } from "./state.js";
import { goTo } from "./viewpoint.js";

const MOST_SUGGESTIONS = 5;
const LOCAL_ZOOM = 7;

export function startSearch(map, basemap) {
  const [form, field, results] = ["search-form", "search", "search-results"].map(byId);

  const townsFound = () =>
    townsNamed(basemap.towns, field.value)
      .slice(0, MOST_SUGGESTIONS)
      .map(([name, lat, lon, , region]) => ({ name: `${name}, ${regionLabel(region)}`, place: placeAt(lat, lon) }));

  function open(place) {
    fill(results);
    choosePoint(place);
    goTo(map, place, LOCAL_ZOOM);
    // This also puts a phone's keyboard away.
    byId("details-title").focus({ preventScroll: true });
  }

  const suggestion = ({ name, place }) =>
    h(
      "button",
      { type: "button", onclick: () => open(place) },
      name,
      h("small", {}, place.locator),
    );

  field.addEventListener("input", () => {
    fill(results, field.value.trim().length > 2 && townsFound().map(suggestion));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = field.value.trim();
    const place = parsePlace(text) ?? townsFound()[0]?.place;
    const advice = "Try a locator like EM13qc, a larger town, or a position like 33.1N 96.6W.";
    if (place) open(place);
    else fill(results, h("p", {}, text && `Nothing found for “${text}”. `, advice));
  });
  form.addEventListener("keydown", ({ key }) => key === "Escape" && fill(results));
  map.on("click dragstart", () => fill(results));
}

// Finding towns by name. A town is `[name, lat, lon, thousands of people, region]`.

// Letters that Unicode does not split into a plain one and an accent.
const PLAIN_LETTERS = { ł: "l", ø: "o", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };
const SHORT_WORDS = { saint: "st", sainte: "ste", fort: "ft", mount: "mt" };

const plain = (name) =>
  name
    .toLowerCase()
    .normalize("NFD")
    .replace(/[łøđıßæœ]/g, (letter) => PLAIN_LETTERS[letter])
    .replace(/\b(sainte?|fort|mount)(?=[ -])/g, (word) => SHORT_WORDS[word])
    .replace(/[^a-z]/g, "");

/** Those that the text names, or begins to, with or without a region: whole names first, then the largest. */
export function townsNamed(towns, text) {
  const wanted = plain(text);
  if (!wanted || /\d/.test(text)) return [];
  const beforeComma = text.includes(",") ? plain(text.split(",")[0]) : null;
  const fit = ([name, , , , region]) => {
    const own = plain(name);
    if (own === wanted) return 4;
    if (own.startsWith(wanted) && beforeComma === null) return 2;
    // "New York, NY" is New York City.
    const head = beforeComma ?? own;
    if (!head || !own.startsWith(head) || !wanted.startsWith(head)) return 0;
    const [rest, isWhole] = [wanted.slice(head.length), own === head];
    const names = regionNames(region).map(plain);
    if (names.includes(rest)) return isWhole ? 3 : 2;
    // Two letters are a code, and more may be a name that is still being typed.
    return rest.length !== 2 && names.some((each) => each.startsWith(rest)) ? 1 : 0;
  };
  const fits = towns.map((town) => [town, fit(town)]).filter(([, how]) => how);
  return fits.sort(([, a], [, b]) => b - a).map(([town]) => town);
}

// What may follow a town's name: its state or province, and its country.

const table = (text) => Object.fromEntries(text.split(/\s*[,\n]\s*/).map((it) => [it.slice(0, 2), it.slice(3)]));

const STATES = table(`AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado
  CT Connecticut, DE Delaware, DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho
  IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland
  MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska
  NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina
  ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island
  SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia
  WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming, AB Alberta, BC British Columbia
  MB Manitoba, NB New Brunswick, NL Newfoundland and Labrador, NS Nova Scotia, NT Northwest Territories
  NU Nunavut, ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan, YT Yukon`);
const OTHER_NAMES = { US: ["USA"], GB: ["UK"] };
const COUNTRIES = new Intl.DisplayNames("en", { type: "region" });

/** Of a code like "US-OR" or "PL": "OR" or "Poland". */
function regionLabel(code) {
  const [country, state] = code.split("-");
  return state ?? COUNTRIES.of(country);
}

/** Every way to write it: the state, the country, or the one after the other. */
function regionNames(code) {
  const [country, state] = code.split("-");
  const countries = ["", country, COUNTRIES.of(country), ...(OTHER_NAMES[country] ?? [])];
  const states = state ? ["", state, STATES[state]] : [""];
  return states.flatMap((first) => countries.map((second) => `${first} ${second}`));
}
