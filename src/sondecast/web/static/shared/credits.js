// Whom to credit for a model's numbers.

import { h } from "./dom.js";
import { tr } from "./language.js";

/** Each credit once, as a link if its licence has an address. */
export function credits(models = []) {
  const licences = new Map(models.filter(({ credit }) => credit).map((it) => [tr(it.credit), it.licenceUrl]));
  return [...licences].map(([credit, href]) => (href ? h("a", { href, rel: "license" }, credit) : credit));
}
