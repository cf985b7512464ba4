// The board's cards: which launches are shown, in what order, and what each card says.

import { bulletList, h, refill, s } from "../shared/dom.js";
import { HOUR_MS, units } from "../shared/format.js";
import { tr, trc } from "../shared/language.js";
import { viewValue } from "../shared/links.js";
import { launchPage } from "../soaring/api.js";
import { age, freshness, runName } from "../soaring/days.js";
import { favouriteButton, favourites } from "../soaring/device.js";
import {
  chip,
  figures,
  hoursOf,
  launchFacts,
  noteChips,
  timeLike,
  windArrow,
} from "../soaring/wording.js";

// Which launches are shown, and in what order.

// Phones type curly apostrophes, and lists have every kind.
const plain = (text) =>
  text
    .normalize("NFD")
    .replace(/[\p{M}\p{P}`´ʼ]/gu, "")
    .toLowerCase();
const lowestFirst = (value) => (a, b) => (value(a) ?? 1e9) - (value(b) ?? 1e9);
const highestFirst = (value) => (a, b) => (value(b) ?? -1e9) - (value(a) ?? -1e9);
const favouritesFirst = highestFirst((row) => Number(favourites.has(row.launch.slug)));
// Good hours that another model doubts rank under those that none does.
const promise = ({ outline, secondOpinions }) =>
  outline?.goodHours ? 2 - Math.sign(secondOpinions.length) : 0;
const goodFirst = (a, b) => promise(b) - promise(a) || favouritesFirst(a, b);

export const ORDERS = new Map([
  ["listed", favouritesFirst],
  ["name", (a, b) => a.launch.name.localeCompare(b.launch.name)],
  ["distance", highestFirst((row) => row.outline?.distanceKm)],
  ["top", highestFirst((row) => row.outline?.topM)],
  ["climb", highestFirst((row) => row.outline?.thermalMps)],
  ["wind", lowestFirst((row) => row.outline?.windMps)],
]);

export const showsOnlyFavourites = () => viewValue("only") === "favourites";
export const showsOnlyGood = () => viewValue("good") === "1";

export function chosenRows(rows) {
  const words = plain(viewValue("q") ?? "").split(/\s+/);
  const [onlyFavourites, onlyGood] = [showsOnlyFavourites(), showsOnlyGood()];
  const isWanted = ({ launch: { name, slug }, outline }) => {
    if (onlyGood && !outline?.goodHours) return false;
    const text = plain(`${name} ${slug}`);
    return words.every((word) => text.includes(word)) && (!onlyFavourites || favourites.has(slug));
  };
  return rows.filter(isWanted).sort(ORDERS.get(viewValue("sort")) ?? goodFirst);
}

// The list of cards. A card's figures are drawn only when it nears the screen.

const LEAST_FULL_GAIN_M = 1500;
const ALL_DRAWN_UP_TO = 30;

export function cardList(holder, favouritesChanged) {
  const [cards, near, opened] = [new Map(), new Set(), new Set()];
  const list = h("ol", { class: "cards" });
  let board, rowsBySlug;

  function draw(slug, isInFull) {
    const [card, row] = [cards.get(slug), rowsBySlug.get(slug)];
    card.classList.toggle("is-waiting", !isInFull);
    refill(card, cardHead(row, board), isInFull && cardBody(row, board));
  }

  function noteNearness({ isIntersecting, target }) {
    const { slug } = target.dataset;
    near[isIntersecting ? "add" : "delete"](slug);
    if (isIntersecting && cards.has(slug) && target.matches(".is-waiting")) draw(slug, true);
  }

  const watch = new IntersectionObserver((entries) => entries.forEach(noteNearness), {
    rootMargin: "1200px",
  });

  return {
    /** Takes a new day, or the same one again. */
    update({ day, rows }) {
      const gains = rows.filter((row) => row.outline).map((row) => gainM(row, row.outline.topM));
      board = { day, opened, favouritesChanged, fullGainM: Math.max(LEAST_FULL_GAIN_M, ...gains) };
      rowsBySlug = new Map(rows.map((row) => [row.launch.slug, row]));
      for (const slug of cards.keys()) if (!rowsBySlug.has(slug)) cards.delete(slug);
      for (const slug of rowsBySlug.keys()) {
        if (!cards.has(slug)) {
          cards.set(slug, h("li", { class: "card launch-card", "data-slug": slug }));
          watch.observe(cards.get(slug));
        }
        draw(slug, near.has(slug) || rows.length <= ALL_DRAWN_UP_TO);
      }
    },

    show(rows) {
      const wanted = rows.map((row) => cards.get(row.launch.slug));
      const isSame =
        wanted.length === list.children.length &&
        wanted.every((card, n) => card === list.children[n]);
      if (!isSame) refill(list, wanted);
      if (list.parentElement !== holder) holder.replaceChildren(list);
    },

    /** Returns the scroll position by a card, as undrawn cards have only a likely height. */
    place() {
      const inSight = [...list.children].filter((card) => {
        const { top, bottom } = card.getBoundingClientRect();
        return bottom > 0 && top < innerHeight;
      });
      const card = inSight.find((each) => each.contains(document.activeElement)) ?? inSight[0];
      if (!card || !scrollY) return null;
      const topPx = card.getBoundingClientRect().top;
      return { slug: card.dataset.slug, topPx, reasonsOpen: [...opened] };
    },

    returnTo({ slug, topPx, reasonsOpen }) {
      const shown = [...list.children];
      const at = shown.indexOf(cards.get(slug));
      if (at < 0) return;
      for (const each of reasonsOpen) opened.add(each);
      const around = shown.slice(Math.max(0, at - ALL_DRAWN_UP_TO), at + ALL_DRAWN_UP_TO);
      for (const card of around) draw(card.dataset.slug, true);
      scrollBy({ top: shown[at].getBoundingClientRect().top - topPx, behavior: "instant" });
    },
  };
}

// One launch on the board.

/** `board` has the `day`, the bars' `fullGainM`, the `opened` reasons and `favouritesChanged`. */
function cardHead({ launch }, board) {
  const link = { href: launchPage(launch.slug, board.day), "data-key": `open:${launch.slug}` };
  return h(
    "header",
    {},
    h(
      "div",
      {},
      h("h2", {}, h("a", link, launch.name)),
      h("p", { class: "muted small" }, launchFacts(launch)),
    ),
    favouriteButton(launch, board.favouritesChanged),
  );
}

function cardBody(row, board) {
  const { outline, run } = row;
  if (!outline) {
    const why = row.reasons.length ? tr("Its forecast cannot be read.") : tr("No forecast for this day.");
    return h("p", { class: "muted no-forecast" }, why);
  }
  const chips = [
    freshness(run) === "stale" && chip("bad", tr("stale: {duration} old", { duration: age(run) })),
    row.isTorn && chip("warn", tr("torn: not the published run")),
    noteChips(outline),
  ];
  return [
    h("div", { class: "strip" }, strip(row, board.fullGainM)),
    figures(outline),
    h("ul", { class: "chips" }, chips),
    reasons(row, board.opened),
  ];
}

function reasons({ launch: { slug }, run, reasons }, opened) {
  const ontoggle = ({ target }) => opened[target.open ? "add" : "delete"](slug);
  return h(
    "details",
    { class: "why", open: opened.has(slug), ontoggle },
    h("summary", { "data-key": `why:${slug}` }, tr("Why")),
    bulletList({ class: "reasons" }, reasons),
    h("p", { class: "muted small" }, tr("From {model}, run of {time}.", { model: run.label, time: runName(run) })),
  );
}

// A launch's day at a glance: a bar for the lift and an arrow for the wind, hour by hour.

const [WIDTH, HEIGHT, BARS_PX] = [336, 86, 42];
// Thermals of these strengths, in m/s, take the next colour.
const STRENGTHS_MPS = [1.5, 2.5];

/** How far a height is over the launch, or over the model's ground where that is higher. */
function gainM({ launch, outline }, topM) {
  return (topM ?? -Infinity) - Math.max(launch.heightM ?? -Infinity, outline.modelGroundM);
}

function strip(row, fullGainM) {
  const { daytime, steps } = row.outline;
  const hours = hoursOf(daytime);
  const hourPx = WIDTH / hours.length;
  const xAt = (ms) => ((ms - hours[0]) / HOUR_MS + 0.5) * hourPx;

  const column = (step) => {
    const x = xAt(Date.parse(step.at));
    if (x < 0 || x > WIDTH) return null;
    const [before, after] = step.reachHours;
    const left = Math.max(0, x - before * hourPx) + 1;
    const width = Math.min(WIDTH, x + after * hourPx) - 1 - left;
    const height = Math.min(BARS_PX, Math.max(2, (gainM(row, step.topM) / fullGainM) * BARS_PX));
    const strength = STRENGTHS_MPS.filter((floor) => step.thermalMps >= floor).length;
    const shade = step.inWindow ? `bar strength-${strength}` : "bar";
    const isSpoiled = step.hazards.length > 0;
    return s(
      "g",
      { class: step.outsideLimits ? "hour is-over" : "hour" },
      s("rect", { class: shade, x: left, y: BARS_PX - height, width, height, rx: 2 }),
      isSpoiled && s("rect", { class: "plate", x: left, y: 44, width, height: 29, rx: 3 }),
      windArrow(x, 53, step),
      s("text", { x, y: 70 }, units().wind.digits(step.windMps)),
    );
  };
  const label = (ms) =>
    s("text", { class: "time", x: xAt(ms), y: 84 }, timeLike(daytime.start, ms).slice(0, 2));
  const nowX = xAt(Date.now());
  return s(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" },
    steps.map(column),
    hours.filter((_, index) => index % 2 === 0).map(label),
    nowX > 0 && nowX < WIDTH && s("path", { class: "now", d: `M${nowX} 0v${BARS_PX}` }),
  );
}

export function stripKey() {
  const { climb, wind } = units();
  const swatch = (name, words) => h("span", {}, h("i", { class: `swatch ${name}` }), words);
  const [middling, strong] = STRENGTHS_MPS;
  return h(
    "p",
    { class: "strip-key" },
    h("span", {}, tr("Bars: how far the lift goes above launch.")),
    swatch("strength-0", trc("thermals", "weak")),
    swatch("strength-1", trc("this much or more", "from {climb}", { climb: climb.digits(middling) })),
    swatch("strength-2", trc("this much or more", "from {climb}", { climb: climb.text(strong) })),
    h("span", {}, tr("Arrows: wind at launch, in {unit}.", { unit: wind.symbol })),
    swatch("plate", tr("an hour with a hazard")),
    h("span", {}, tr("XC: a rough estimate of a flight out and back. Under each day is the farthest.")),
  );
}
