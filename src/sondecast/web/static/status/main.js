// The status page, which reads the status again every few seconds.

import { byId, h, innerWidthPx, refill } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { address, markSynthetic, setView } from "../shared/links.js";
import { fetchJson, latestOnly, showFailure, showLoading } from "../shared/loading.js";
import { onPreferenceChange } from "../shared/preferences.js";
import { downloads, failures, feeds, overview, sweeps, wire, withheld, work } from "./cards.js";

const REFRESH_MS = 5000;
const CARD_EDGES_PX = 34;

const holder = byId("status");
const run = latestOnly();
let status, drawn, timer;

function draw() {
  if (!status) return;
  const choose = (measure) => {
    setView({ measure });
    draw();
  };
  const parts = [
    overview(status),
    h("div", { class: "pair" }, feeds(status), sweeps(status)),
    ...(status.isWhole
      ? [
          downloads(status),
          wire(status, innerWidthPx(holder) - CARD_EDGES_PX, choose),
          h("div", { class: "pair" }, work(status), failures(status)),
        ]
      : [withheld()]),
  ];
  // Left alone when nothing has changed, so that a selection or a tooltip survives.
  const markup = parts.map((part) => part.outerHTML).join();
  if (markup !== drawn) refill(holder, parts);
  drawn = markup;
}

async function load() {
  if (document.hidden && status) return loadLater();
  await run(
    fetchJson(address("api/status.json")),
    (found) => {
      status = found;
      draw();
    },
    (error) => {
      status = drawn = null;
      showFailure(holder, tr("the status"), error, load);
    },
  );
  loadLater();
}

function loadLater() {
  clearTimeout(timer);
  timer = setTimeout(load, REFRESH_MS);
}

async function labelWeather() {
  const maps = new Set(status?.sweeps.map(({ map }) => `api/${map}/manifest.json`));
  const sources = ["api/board.json", ...maps];
  const answers = await Promise.allSettled(sources.map((path) => fetchJson(address(path))));
  markSynthetic(answers.some(({ value }) => value?.synthetic));
}

showLoading(holder, tr("the status"));
onPreferenceChange(draw);
addEventListener("resize", draw);
load().then(labelWeather);
