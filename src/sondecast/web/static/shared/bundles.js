// A static export keeps all the variants of an answer in one file, as pieces of finished text.
// `web/soaring/export.py` writes it. The fragment of its address says which variant is wanted.

// The marks of `drafts.py`, round a text's two forms.
const EITHER_CLOCK = /\x91([^\x92]*)\x92([^\x93]*)\x93/g;
const EITHER_UNITS = /\x94([^\x95]*)\x95([^\x96]*)\x96/g;

export const isBundle = (url) => `${url}`.includes(".bundle.json#");

/** Returns the text of the variant that `url` names, in a language. */
export function variantIn({ languages, pieces, crafts }, url, language) {
  const wanted = new URLSearchParams(`${url}`.split("#")[1]);
  const index = Math.max(0, languages.indexOf(language));
  const worded = (piece) => (typeof piece === "string" ? piece : piece[index]);
  return crafts[wanted.get("craft") ?? ""]
    .map((number) => worded(pieces[number]))
    .join("")
    .replace(EITHER_CLOCK, wanted.has("clock") ? "$2" : "$1")
    .replace(EITHER_UNITS, wanted.has("units") ? "$2" : "$1");
}
