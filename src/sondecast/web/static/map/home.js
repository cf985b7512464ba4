// The reader's own locator, from which bearings are taken. It stays on the device and in the link.

import { byId } from "../shared/dom.js";
import { parsePlace, placeAt } from "./maidenhead.js";
import { chooseHome, onChange, state, whenNew } from "./state.js";
import { goTo } from "./viewpoint.js";

const LOCATING_MS = 20_000;

export function startHome(map) {
  const field = byId("home");
  const complain = (text) => {
    byId("home-problem").textContent = text;
    field.setAttribute("aria-invalid", Boolean(text));
  };
  const settle = (home) => {
    chooseHome(home);
    if (home) goTo(map, home);
  };

  const draw = whenNew((home) => {
    field.value = home?.text ?? "";
    complain("");
  });
  onChange(() => draw(state.home));

  byId("home-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const home = parsePlace(field.value);
    complain("");
    if (home || !field.value.trim()) settle(home);
    else complain("Write a locator like EM13qc, or a position like 33.1, −96.6.");
  });

  // Browsers tell a position only to https and localhost.
  byId("locate").hidden = !(isSecureContext && navigator.geolocation);
  byId("locate").addEventListener("click", () =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => settle(parsePlace(placeAt(coords.latitude, coords.longitude).locator)),
      () => complain("This device did not give its position. Type your locator instead."),
      { timeout: LOCATING_MS },
    ),
  );
}
