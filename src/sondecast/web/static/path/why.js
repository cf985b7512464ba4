// The two drawings: the path from the side in a chosen hour, and the margin by an antenna's height.

import { byId, fill, h, namedRow, table } from "../shared/dom.js";
import { ABSENT, decibels, units } from "../shared/format.js";
import { labelled, language, tr, trc } from "../shared/language.js";
import { address, viewValue } from "../shared/links.js";
import { showFailure } from "../shared/loading.js";
import { preference, theme } from "../shared/preferences.js";
import { GROUND, bestHours, isPast, outcome, when } from "./answer.js";
import { isWhole, progress } from "./asking.js";

const STANDARD = "standard";

/** The link's hour, if the forecast still has it. */
const linkedHour = (path) => path.hours.find((hour) => hour.validAt === viewValue("hour"));

/** The hour that is drawn, or nothing for standard air. */
export function drawnHour(path) {
  if (viewValue("hour") === STANDARD || path.pendingHours) return undefined;
  return linkedHour(path) ?? bestHours(path)[0];
}

export const linkedRover = () => ["from", "to"].find((side) => side === viewValue("rover"));

/** Returns a function that shows a drawing of the server's in an element. The last one stays until the next has come. */
function drawingIn(holder, id) {
  const picture = h("img", { id });
  const show = (route, query, alt) => {
    const zone = preference("clock") === "utc" ? "UTC" : Intl.DateTimeFormat().resolvedOptions().timeZone;
    const source = address(route, { ...query, theme: theme(), units: preference("units"), zone, lang: language });
    if (!picture.isConnected) fill(holder, picture);
    if (picture.src !== source) [holder.ariaBusy, picture.src] = ["true", source];
    picture.alt = alt;
    picture.onerror = () => {
      holder.ariaBusy = null;
      picture.removeAttribute("src");
      showFailure(holder, tr("the drawing"), new Error(tr("The figures on this page do not depend on it.")), () => show(route, query, alt));
    };
  };
  picture.onload = () => (holder.ariaBusy = null);
  return show;
}

let showSide, showHeights;

// The address must change when a new forecast does, or the old picture would stay.
const version = (hours) => hours.reduce((sum, hour) => sum + Date.parse(hour.referenceTime) / 3.6e6 + hour.lossDb, 0).toFixed(1);

export function drawSide(path, query) {
  const hour = drawnHour(path);
  const ahead = path.hours.filter((each) => !isPast(each) || each === hour);
  const options = [
    ...(bestHours(path).length ? [["", tr("The best hour")]] : []),
    ...ahead.map((each) => [each.validAt, labelled(when(each.validAt), decibels(each.marginDb))]),
    [STANDARD, tr("Standard air")],
  ];
  const select = byId("hour");
  // Refilling a list would close it under the reader's finger.
  if (select.dataset.options !== options.join()) fill(select, options.map(([value, label]) => h("option", { value }, label)));
  select.dataset.options = options.join();
  select.value = hour ? (linkedHour(path)?.validAt ?? "") : STANDARD;
  byId("hour-choice").hidden = Boolean(path.pendingHours) || !ahead.length;
  showSide ??= drawingIn(byId("side-view"), "profile");
  showSide("api/path.svg", { ...query, hour: hour?.validAt ?? STANDARD, v: hour && version([hour]) }, sideText(path, hour));
}

function sideText({ from, to, verdict }, hour) {
  const ends = { from: from.name, to: to.name };
  if (!hour) return tr("The ground from {from} to {to}, seen from the side: {sight}.", { ...ends, sight: GROUND[verdict].word });
  const seen = tr("The path from {from} to {to}, seen from the side, on {when}: {outcome}.", { ...ends, when: when(hour.validAt), outcome: outcome(hour) });
  return `${seen} ${hour.ductWeight ? tr("There is a duct.") : tr("There is no duct.")}`;
}

export function drawRover(path, query) {
  const moved = linkedRover();
  for (const button of byId("rover-ends").children) {
    button.textContent = tr("Raise {station}", { station: path[button.value].name });
    button.ariaPressed = String(button.value === moved);
  }
  const isReady = Boolean(moved) && path.rover?.moved === moved && isWhole(path);
  byId("rover-answer").hidden = !isReady;
  showProgress(byId("rover-progress"), moved && !isReady && (path.rover?.moved === moved ? progress(path) : [0, 0]), tr("Trying heights"));
  if (!isReady) return fill(byId("rover-advice"));
  const { hours, bestHour } = path.rover;
  const chosen = linkedHour(path)?.validAt;
  const shown = hours.find((hour) => hour.validAt === (chosen ?? bestHour)) ?? hours.at(-1);
  const values = { when: shown.validAt && when(shown.validAt), advice: advice(path[moved], path.rover, shown) };
  const inHour = chosen ? tr("On {when}: {advice}", values) : tr("The best hour is {when}: {advice}", values);
  fill(byId("rover-advice"), shown.validAt ? inHour : tr("In standard air: {advice}", values));
  fill(byId("rover-table"), heightsTable(path.rover));
  showHeights ??= drawingIn(byId("rover-view"), "rover-chart");
  const alt = tr("A chart of the margin by the height of {station}’s antenna. The table below gives its figures.", { station: path[moved].name });
  showHeights("api/path/rover.svg", { ...query, rover: moved, hour: chosen, advice: false, v: version(path.hours) }, alt);
}

/** `steps` is `[done, all]`, or nothing to hide the bar. */
export function showProgress(element, steps, what) {
  element.hidden = !steps;
  if (!steps) return;
  const [done, all] = steps;
  fill(element, h("span", {}, all ? labelled(what, tr("{some} of {total}", { some: done, total: all })) : `${what}…`), h("progress", all ? { value: done, max: all } : {}));
}

export function advice(end, { altitudesM }, { workableM, bestM, bestMarginDb, ductM, bothInDuctDb }) {
  const { text } = units().height;
  const sentences = [
    heightNeeded(end, altitudesM, workableM),
    tr("The best is {margin} at {height}.", { margin: decibels(bestMarginDb), height: text(bestM) }),
  ];
  if (bothInDuctDb != null) {
    const height = text(10 * Math.round((ductM[0] + ductM[1]) / 20));
    sentences.push(tr("With both stations in the duct, near {height}, it is {margin}.", { height, margin: decibels(bothInDuctDb) }));
  }
  return sentences.join(" ");
}

function heightNeeded({ name: station, groundM, antennaM }, altitudesM, workableM) {
  const { text } = units().height;
  const presentM = Math.round(groundM + antennaM);
  if (!workableM.length) return tr("No height up to {height} is enough for {station}.", { height: text(altitudesM.at(-1)), station });
  if (workableM.some(([low, high]) => low <= presentM && presentM <= high)) return tr("{station} is high enough already.", { station });
  const [neededM] = workableM.flat().sort((one, other) => Math.abs(one - presentM) - Math.abs(other - presentM));
  const values = { station, height: text(neededM), change: text(Math.abs(neededM - presentM)) };
  return neededM > presentM
    ? tr("{station} needs to be {height} above sea level, {change} higher than now.", values)
    : tr("{station} needs to be {height} above sea level, {change} lower than now.", values);
}

function heightsTable({ altitudesM, hours }) {
  const { text, digits } = units().height;
  const span = ([low, high]) => {
    if (high < Math.round(altitudesM.at(-1))) return `${digits(low)}–${text(high)}`;
    return low <= Math.round(altitudesM[0]) ? tr("Any height") : tr("{height} and up", { height: text(low) });
  };
  const row = (hour) =>
    namedRow(
      {},
      hour.validAt ? when(hour.validAt) : tr("Standard air"),
      hour.workableM.map(span).join(", ") || tr("No height"),
      tr("{margin} at {height}", { margin: decibels(hour.bestMarginDb), height: text(hour.bestM) }),
      hour.ductM ? `${digits(hour.ductM[0])}–${text(hour.ductM[1])}` : ABSENT,
      hour.bothInDuctDb == null ? ABSENT : decibels(hour.bothInDuctDb),
    );
  return table({ class: "table small" }, [tr("Hour"), trc("heading over heights and ducts", "Workable at"), trc("heading over heights and ducts", "Best"), tr("Duct"), trc("heading over heights and ducts", "Both in it")], hours.map(row));
}
