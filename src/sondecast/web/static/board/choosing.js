// Which launches are shown, and in what order.

import { viewValue } from "../shared/view.js";
import { favourites } from "../soaring/favourites.js";

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const lowestFirst = (value) => (a, b) => (value(a) ?? 1e9) - (value(b) ?? 1e9);
const highestFirst = (value) => (a, b) => (value(b) ?? -1e9) - (value(a) ?? -1e9);

export const ORDERS = new Map([
  ["name", (a, b) => a.launch.name.localeCompare(b.launch.name)],
  ["top", highestFirst((row) => row.outline?.topM)],
  ["climb", highestFirst((row) => row.outline?.thermalMps)],
  ["wind", lowestFirst((row) => row.outline?.windMps)],
]);

export const showsOnlyFavourites = () => viewValue("only") === "favourites";

/** In the list's own order, favourites come first. */
export function chosenRows(rows) {
  const words = plain(viewValue("q") ?? "").split(/\s+/);
  const onlyFavourites = showsOnlyFavourites();
  const isWanted = ({ launch: { name, slug } }) => {
    const text = plain(`${name} ${slug}`);
    return words.every((word) => text.includes(word)) && (!onlyFavourites || favourites.has(slug));
  };
  const favouritesFirst = highestFirst((row) => Number(favourites.has(row.launch.slug)));
  return rows.filter(isWanted).sort(ORDERS.get(viewValue("sort")) ?? favouritesFirst);
}
