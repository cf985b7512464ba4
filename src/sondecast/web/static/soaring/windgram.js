// The server's windgram, made part of the page.

import { FetchError, fetchText } from "../shared/loading.js";
import { theme } from "../shared/preferences.js";

const WIDTH_STEP_PX = 20;

/** In steps, so that similar screens share the server's drawings. */
export function widthFor(element) {
  const widthPx = Math.round(element.clientWidth / WIDTH_STEP_PX) * WIDTH_STEP_PX;
  return Math.min(900, Math.max(360, widthPx));
}

/** Without its heading, which the page has in its own words. Gives `{ picture, geometry }`. */
export async function fetchWindgram(url) {
  const parsed = new DOMParser().parseFromString(await fetchText(url), "image/svg+xml");
  const picture = parsed.documentElement;
  if (!picture.dataset?.geometry) throw new FetchError("The answer was not a windgram.", 0);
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
