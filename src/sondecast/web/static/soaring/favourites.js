// Favourite launches, kept on the device.

import { h, icon } from "../shared/dom.js";
import { recall, remember } from "../shared/preferences.js";

export const STAR = "m12 3.5 2.6 5.4 5.9.8-4.3 4.1 1 5.9-5.2-2.8-5.2 2.8 1-5.9-4.3-4.1 5.9-.8z";

const stored = () => [recall("favourites") ?? []].flat();
export const favourites = new Set(stored());

export function favouriteButton({ slug, name }, changed) {
  const toggle = () => {
    const isWanted = !favourites.delete(slug);
    if (isWanted) favourites.add(slug);
    // Another tab may have stored others meanwhile.
    const others = stored().filter((each) => each !== slug);
    remember("favourites", isWanted ? [...others, slug] : others);
    button.setAttribute("aria-pressed", isWanted);
    changed?.();
  };
  const attributes = {
    class: "icon-button star",
    type: "button",
    "aria-label": `Favourite: ${name}`,
    "aria-pressed": String(favourites.has(slug)),
    "data-key": `star:${slug}`,
    onclick: toggle,
  };
  const button = h("button", attributes, icon(STAR));
  return button;
}
