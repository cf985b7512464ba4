// What this device remembers: its favourite launches, and where it left the board.

import { h, icon } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { address, viewValues } from "../shared/links.js";
import { THIS_TAB, recall, remember } from "../shared/preferences.js";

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
    "aria-label": tr("Favourite: {launch}", { launch: name }),
    "aria-pressed": String(favourites.has(slug)),
    "data-key": `star:${slug}`,
    onclick: toggle,
  };
  const button = h("button", attributes, icon(STAR));
  return button;
}

// Where this tab left the board, so that coming back from a launch loses nothing.

const tools = () => viewValues(["q", "sort", "only", "good", "map"]);

/** The search, order and filters, as parameters. */
export const lastTools = () => recall("board", THIS_TAB)?.tools;

export function keepPlace(place) {
  remember("board", { tools: tools(), place }, THIS_TAB);
}

/** Returns where the board was left, or null on a fresh visit, which starts at the top. */
export function placeToReturnTo() {
  const isReturn =
    performance.getEntriesByType("navigation")[0]?.type !== "navigate" ||
    document.referrer.startsWith(address("launch/"));
  const isSameList = JSON.stringify(lastTools()) === JSON.stringify(tools());
  return isReturn && isSameList ? recall("board", THIS_TAB).place : null;
}
