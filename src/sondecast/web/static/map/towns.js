// Finding towns by name. A town is `[name, lat, lon, region]`.

import { language } from "../shared/language.js";

// Letters that Unicode does not split into a plain one and an accent.
const PLAIN_LETTERS = { ł: "l", ø: "o", đ: "d", ð: "d", þ: "th", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe" };
const SHORT_WORDS = { saint: "st", sainte: "ste", fort: "ft", mount: "mt" };

const plain = (name) =>
  name
    .toLowerCase()
    .normalize("NFD")
    .replace(/[łøđðþħıßæœ]/g, (letter) => PLAIN_LETTERS[letter])
    .replace(/\b(sainte?|fort|mount)(?=[ -])/g, (word) => SHORT_WORDS[word])
    .replace(/[^a-z]/g, "");

/** The letter that a name is listed under, if it has one. */
export const initialOf = (name) => plain(name)[0];

/** Those that the text names, or begins to, with or without a region: whole names first, then the near, then the largest. */
export function townsNamed(towns, text, isNear) {
  const wanted = plain(text);
  if (!wanted || /\d/.test(text)) return [];
  const beforeComma = text.includes(",") ? plain(text.split(",")[0]) : null;
  const fit = ([name, , , region]) => {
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
  return fits.sort(([one, a], [other, b]) => b - a || isNear(other) - isNear(one)).map(([town]) => town);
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
const [COUNTRIES, IN_ENGLISH] = [language, "en"].map((it) => new Intl.DisplayNames(it, { type: "region" }));

/** Of a code like "US-OR" or "PL": "OR" or "Poland". */
export function regionLabel(code) {
  const [country, state] = code.split("-");
  return state ?? COUNTRIES.of(country);
}

/** Every way to write it: the state, the country, or the one after the other. */
function regionNames(code) {
  const [country, state] = code.split("-");
  const countries = ["", country, COUNTRIES.of(country), IN_ENGLISH.of(country), ...(OTHER_NAMES[country] ?? [])];
  const states = state ? ["", state, STATES[state]] : [""];
  return states.flatMap((first) => countries.map((second) => `${first} ${second}`));
}
