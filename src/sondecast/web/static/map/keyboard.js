// Arrow keys change the hour from anywhere that has no use of its own for them.

import { placeAt } from "./maidenhead.js";
import { stepHours, togglePlaying } from "./player.js";
import { choosePoint } from "./state.js";

const PAN_PX = 100;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const USES_ARROWS = "input:not([type=checkbox]), select, dialog, .band-table";

function actionOnMap(map, { key, shiftKey }) {
  const arrow = ARROWS[key];
  if (arrow && (shiftKey || arrow[1])) return () => map.panBy(arrow.map((way) => way * PAN_PX));
  return {
    "+": () => map.zoomIn(),
    "=": () => map.zoomIn(),
    "-": () => map.zoomOut(),
    " ": togglePlaying,
    Enter: () => choosePoint(placeAt(map.getCenter().lat, map.getCenter().lng)),
  }[key];
}

function actionOnHours({ key, target }) {
  const toEnds = target.closest("#timeline") ? { Home: -Infinity, End: Infinity } : {};
  const count = { ArrowLeft: -1, ArrowRight: 1, ...toEnds }[key];
  return count && !target.closest(USES_ARROWS) ? () => stepHours(count) : null;
}

export function startKeyboard(map) {
  document.body.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const isOnMap = event.target === map.getContainer();
    const action = (isOnMap && actionOnMap(map, event)) || actionOnHours(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
