// What flights add to a launch's page: its clear biases for all, and its flown days with the key.

import { byId, fill, h, refill } from "../shared/dom.js";
import { dayName } from "../shared/format.js";
import { tr, trn } from "../shared/language.js";
import { address } from "../shared/links.js";
import { fetchJson } from "../shared/loading.js";
import { linkedPreferences } from "../shared/preferences.js";
import { flightsAddress } from "../soaring/api.js";

const NONE = { biases: {}, days: [] };

/** The page is whole without them, so a failure only leaves them out. */
export const fetchFlights = (slug) =>
  fetchJson(flightsAddress(["launches", slug])).catch(() => NONE);

export const wasFlown = (flights, day) => (flights ?? NONE).days.some((each) => each.day === day);

export function showBiases(flights, model) {
  const said = (flights ?? NONE).biases[model];
  const link = h("a", { href: address("flights/", linkedPreferences()) }, tr("See the scores"));
  byId("biases").hidden = !said;
  fill(byId("biases"), said && [said.join(" "), " ", tr("The forecast is not corrected for it."), " ", link, "."]);
}

export function showFlownDays(flights, chosen, choose) {
  const { days } = flights ?? NONE;
  const option = ({ day, flights: count }) =>
    h(
      "option",
      { value: day, selected: day === chosen },
      `${dayName(day, { dateStyle: "medium" })} · ${trn("{count} flight", "{count} flights", count)}`,
    );
  const onchange = ({ target }) => choose(target.value);
  const picker = h(
    "select",
    { class: "field", "aria-label": tr("Flown days"), "data-key": "flown", onchange },
    h("option", { disabled: true, selected: !wasFlown(flights, chosen) }, tr("Flown days")),
    days.map(option),
  );
  refill(byId("flown"), days.length > 0 && picker);
}
