// The reader's language, which first-paint.js has chosen, and messages in it.
// A message is its English text in double quotes, with {names} for its values.

/** Each language under its own name. */
export const LANGUAGE_NAMES = { en: "English", de: "Deutsch", fr: "Français", it: "Italiano", es: "Español" };

// The script that packs the towns has no document.
export const language = globalThis.document?.documentElement.lang || "en";

/** For `Intl`. Our English writes the day before the month. */
export const locale = language === "en" ? "en-GB" : language;

const messages = new Map(Object.entries(globalThis.sondecastMessages ?? {}));
const plurals = new Intl.PluralRules(locale);
const counts = new Intl.NumberFormat("en");
const DECIMAL_MARK = new Intl.NumberFormat(locale).format(0.5)[1];
const WORDED_ATTRIBUTES = ["aria-label", "alt", "placeholder", "title"];

/** Gives a number that is written in English the language's own marks, as `language.py` does. */
export const withOwnMarks = (number) =>
  language === "en" ? number : number.replaceAll(",", "\u00a0").replace(".", DECIMAL_MARK);

function filled(text, values) {
  return text.split(/\{(\w+)\}/).map((part, n) => {
    if (n % 2 === 0) return part;
    if (!(part in values)) throw new Error(`"${text}" was given no ${part}`);
    return values[part];
  });
}

/** Translates a message whose values may be elements, and returns its parts as children for `h`. */
export const trParts = (message, values) => filled(messages.get(message) ?? message, values);

/** Translates a message, and puts its values in. */
export const tr = (message, values) =>
  values ? trParts(message, values).join("") : (messages.get(message) ?? message);

/** Translates a message that depends on a count, which it may show as {count}. */
export function trn(one, many, count, values = {}) {
  const form = (messages.get(one) ?? [one, many])[plurals.select(count) === "one" ? 0 : 1];
  return filled(form, { count: withOwnMarks(counts.format(count)), ...values }).join("");
}

/** Translates a message that is too short to be understood without a context. */
export const trc = (context, message, values = {}) =>
  filled(messages.get(`${context}\x04${message}`) ?? message, values).join("");

/** "a, b and c", or with "disjunction", "a, b or c". */
export const listed = (items, type = "conjunction") => new Intl.ListFormat(locale, { type }).format(items);

/** "label: text", with the space that French has before a colon. */
export const labelled = (label, text) => tr("{label}: {text}", { label, text });

/** Joins one or more clauses with semicolons. */
export const clauses = (items) => items.reduce((first, second) => tr("{first}; {second}", { first, second }));

/** Translates what the HTML holds. Elements within a sentence are its values {1}, {2} and so on. */
function translateMarkup(element) {
  if (element.getAttribute("translate") === "no") return;
  for (const name of WORDED_ATTRIBUTES) {
    if (element.hasAttribute(name)) element.setAttribute(name, tr(element.getAttribute(name)));
  }
  for (const child of [...element.children]) translateMarkup(child);

  const nodes = [...element.childNodes].filter((node) => node.nodeType !== Node.COMMENT_NODE);
  const hasWords = nodes.map((node) => node.nodeType === Node.TEXT_NODE && node.data.trim() !== "");
  const sentence = nodes.slice(hasWords.indexOf(true), hasWords.lastIndexOf(true) + 1);
  const inner = [null];
  const written = sentence.map((node) => node.data ?? `{${inner.push(node) - 1}}`).join("");
  const [, before, message, after] = /^( ?)(.*?)( ?)$/.exec(written.replace(/[ \n]+/g, " "));
  if (!messages.has(message)) return;
  const [first, ...rest] = sentence;
  for (const node of rest) node.remove();
  first.replaceWith(before, ...trParts(message, inner), after);
}

if (messages.size && document.body) translateMarkup(document.body);
