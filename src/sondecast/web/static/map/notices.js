// Short messages over the map. Each has a name, under which it is replaced or withdrawn.

import { byId, fill, h } from "../shared/dom.js";

const notices = new Map();

/** No text withdraws it. `action` is a button's label and what it does. */
export function notify(name, text, { tone = "quiet", action } = {}) {
  if ((notices.get(name)?.text ?? null) === (text || null)) return;
  const button = action && h("button", { type: "button", onclick: action[1] }, action[0]);
  const element = h("p", { class: `map-notice tone-${tone}` }, h("span", {}, text), button);
  if (text) notices.set(name, { text, element });
  else notices.delete(name);
  fill(byId("notices"), [...notices.values()].map((each) => each.element));
}
