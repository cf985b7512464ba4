// The band and layer pickers and the reader's own locator.

import { parsePlace, placeAt } from "../map/places.js";
import { notify, onChange, shown, state, whenNew } from "../map/state.js";
import { goTo } from "../map/viewpoint.js";
import { byId, fill, h } from "../shared/dom.js";
import { utcTime } from "../shared/format.js";
import { tr } from "../shared/language.js";
import { chooseBand, chooseHome, chooseLayers, listedBands } from "./state.js";

const switches = [...byId("layers").querySelectorAll("input")];

function bandChoice({ name, label }) {
  const [figure, unit] = label.split(" ");
  const input = h("input", { type: "radio", name: "band", value: name, "aria-label": label });
  return h("label", {}, input, h("span", {}, figure, h("small", {}, unit)));
}

const drawBands = whenNew((bandsJson) => {
  const bands = JSON.parse(bandsJson);
  fill(byId("bands"), bands.map(bandChoice));
  fill(byId("band-menu"), bands.map(({ name, label }) => h("option", { value: name }, label)));
  byId("band-menu").hidden = byId("bands").parentElement.hidden = !bands.length;
});

function draw() {
  drawBands(JSON.stringify(listedBands()));
  for (const input of byId("bands").querySelectorAll("input")) {
    input.checked = input.value === state.band;
  }
  if (byId("band-menu").value !== state.band) byId("band-menu").value = state.band;
  for (const input of switches) input.checked = state.layers.includes(input.value);

  const { hour, offset, radar } = shown();
  const lack = offset === 0 ? tr("No recent radar picture") : tr("Radar covers only the current hour");
  const note = offset === 0 ? tr("No recent picture; North America only") : lack;
  byId("radar-note").textContent = radar ? tr("Measured at {time} UTC", { time: utcTime(radar.observedAt) }) : note;
  notify("radar-lack", hour && !radar && state.layers.includes("radar") && `${lack}.`);
}

export function startSidebar() {
  onChange(draw);
  for (const id of ["bands", "band-menu"]) {
    byId(id).addEventListener("change", ({ target }) => chooseBand(target.value));
  }
  byId("layers").addEventListener("change", () =>
    chooseLayers(switches.filter((input) => input.checked).map((input) => input.value)),
  );
}

// The reader's own locator, from which bearings are taken. It stays on the device and in the link.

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
    else complain(tr("Write a locator like JO62qm, or a position like 33.1, −96.6."));
  });

  // Browsers tell a position only to https and localhost.
  byId("locate").hidden = !(isSecureContext && navigator.geolocation);
  byId("locate").addEventListener("click", () =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => settle(parsePlace(placeAt(coords.latitude, coords.longitude).locator)),
      () => complain(tr("This device did not give its position. Type your locator instead.")),
      { timeout: LOCATING_MS },
    ),
  );
}
