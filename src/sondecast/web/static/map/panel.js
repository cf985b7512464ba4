// The panel that opens on a chosen place.

import { byId } from "../shared/dom.js";
import { choosePoint, state } from "./state.js";

/** Its button and Escape close it. */
export function startPanel() {
  const close = () => {
    choosePoint(null);
    byId("map").focus({ preventScroll: true });
  };
  byId("close-details").addEventListener("click", close);
  byId("stage").addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && state.point && !target.closest("form")) close();
  });
}
