// The server's windgram as a part of the page, and the guide to reading one.

import { fill, h, s, segmented } from "../shared/dom.js";
import { tr, trc } from "../shared/language.js";
import { setView, viewValue } from "../shared/links.js";
import {
  FetchError,
  fetchJson,
  fetchText,
  latestOnly,
  showFailureAndRetry,
  showLoading,
} from "../shared/loading.js";
import { onPreferenceChange, theme } from "../shared/preferences.js";
import { guideAddress, lessonAddress } from "./api.js";

const WIDTH_STEP_PX = 20;

/** Returns the width to ask for. It goes in steps, so that similar screens share drawings. */
export function widthFor(element) {
  const widthPx = Math.round(element.clientWidth / WIDTH_STEP_PX) * WIDTH_STEP_PX;
  return Math.min(900, Math.max(360, widthPx));
}

/** Fetches `{ picture, geometry }`. The heading is cut off, as the page has its own. */
export async function fetchWindgram(url) {
  const parsed = new DOMParser().parseFromString(await fetchText(url), "image/svg+xml");
  const picture = parsed.documentElement;
  if (!picture.dataset?.geometry) throw new FetchError(tr("The answer was not a windgram."), 0);
  const geometry = JSON.parse(picture.dataset.geometry);
  const { width, height } = picture.viewBox.baseVal;
  const { top } = geometry.rows;
  picture.setAttribute("viewBox", `0 ${top} ${width} ${height - top}`);
  // A title would pop up as a tooltip over every part of the chart.
  picture.setAttribute("aria-label", picture.querySelector("title").textContent);
  picture.querySelector("title").remove();
  picture.classList.add("windgram");
  if (theme() === "dark") recolour(picture, geometry.darkColours);
  return { picture, geometry };
}

function recolour(picture, colours) {
  for (const element of [picture, ...picture.querySelectorAll("[fill], [stroke]")]) {
    for (const paint of ["fill", "stroke"]) {
      const colour = colours[element.getAttribute(paint)];
      if (colour) element.setAttribute(paint, colour);
    }
  }
}

// The guide: what to look at first, and the teaching days.

const MARKS = [
  [
    "lift",
    "M2 19c9 0 8-13 14-13s5 13 14 13",
    tr("Top of lift"),
    tr("How high a thermal still beats your sink rate. It stops at cloud base, and takes no account of wind."),
  ],
  [
    "cloud",
    "M2 16Q16 4 30 14",
    tr("Cloud base"),
    tr("Where cloud would form. Cumulus appear where the lift reaches it."),
  ],
  [
    "wind",
    "M6 16 27 9m-5-2 5 2-3 4M6 16 3 9m7 6L7 8",
    tr("Wind"),
    tr("Arrows fly with the wind, and north is up. Strong wind is crimson. Read it through the whole climb."),
  ],
  ["air", "M4 12h24", tr("Colours"), tr("Orange air helps thermals. Blue air stops them.")],
  [
    "launch",
    "M2 12h28",
    trc("the place to take off", "Launch"),
    tr("The model smooths mountains, so its ground, the band at the bottom, can be far from yours."),
  ],
];

export function keyMarks() {
  const mark = ([name, path, title, text]) =>
    h(
      "li",
      {},
      s(
        "svg",
        { class: `mark mark-${name}`, viewBox: "0 0 32 24", "aria-hidden": "true" },
        s("path", { d: path }),
      ),
      h("p", {}, h("strong", {}, `${title}. `), text),
    );
  return h("ul", { class: "marks" }, MARKS.map(mark));
}

export async function showLessons(holder) {
  showLoading(holder, tr("the teaching days"));
  await latestOnly()(
    fetchJson(guideAddress()),
    ({ lessons }) => present(holder, lessons),
    (error) =>
      showFailureAndRetry(holder, tr("the teaching days"), error, () => showLessons(holder)),
  );
}

function present(holder, lessons) {
  const chosen = () => lessons.find(({ id }) => id === viewValue("lesson")) ?? lessons[0];
  const [words, drawing] = [
    h("div", { class: "stack lesson-words" }),
    h("div", { class: "lesson-chart" }),
  ];
  const run = latestOnly();

  function show() {
    const lesson = chosen();
    const label = h("span", { class: "chip tone-warn" }, tr("Synthetic weather"));
    fill(
      words,
      h("div", { class: "row" }, h("h3", {}, lesson.title), label),
      h("p", {}, lesson.text),
    );
    if (!drawing.querySelector("svg")) showLoading(drawing, tr("the windgram"));
    run(
      fetchWindgram(lessonAddress(lesson.id, widthFor(drawing))),
      ({ picture }) => fill(drawing, picture),
      (error) => showFailureAndRetry(drawing, tr("the windgram"), error, show),
    );
  }

  const options = lessons.map(({ id, title }) => [id, title]);
  const picker = segmented("lesson", tr("Teaching day"), options, chosen().id, (lesson) => {
    setView({ lesson });
    show();
  });
  fill(
    holder,
    h("div", { class: "lessons" }, picker, h("div", { class: "stack" }, words, drawing)),
  );
  onPreferenceChange(show);
  show();
}
