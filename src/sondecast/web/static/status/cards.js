// What `sondecast status` prints, as cards.

import { h, namedRow, s, segmented, table } from "../shared/dom.js";
import { ABSENT, HOUR_MS, ago, deviceTime, duration, number } from "../shared/format.js";
import { labelled, tr, trc, trn } from "../shared/language.js";
import { viewValue } from "../shared/links.js";
import { preference } from "../shared/preferences.js";
import { scale, textAround, textBefore, ticks, valueAxis } from "../shared/scales.js";

const SERVICE = {
  running: ["good", trc("the service", "Running"), tr("Forecasts are being kept up to date.")],
  stopped: ["bad", trc("the service", "Stopped"), tr("Nothing is being updated.")],
  neverStarted: ["plain", tr("No service"), tr("This server shows a tree that something else builds.")],
  unknown: ["warn", tr("Not known"), tr("The job database cannot be read.")],
};
const FEED_STATES = {
  current: ["good", trc("a feed", "current")],
  overdue: ["bad", trc("a feed", "overdue")],
  unpublished: ["plain", trc("a feed", "unpublished")],
};
const HOUR_STATES = {
  published: ["✓", trc("an hour of the map", "published")],
  running: ["▸", trc("an hour of the map", "running")],
  queued: ["…", trc("an hour of the map", "queued")],
  late: ["?", trc("an hour of the map", "late at the provider")],
  retrying: ["↻", trc("an hour of the map", "to be tried again")],
  failed: ["✕", trc("an hour of the map", "failed")],
  ahead: ["", trc("an hour of the map", "not reached")],
};

const card = (title, ...parts) =>
  h("section", { class: "card stack" }, h("h2", {}, title), parts);
const chip = (tone, words) => h("span", { class: `chip tone-${tone}` }, words);
const none = (words) => h("p", { class: "muted" }, words);

const zoneNote = () => (preference("clock") === "utc" ? tr("Hours are in UTC.") : tr("Hours are in your time."));
// Providers name their runs in UTC, so runs stay in it.
const runName = (instant) =>
  `${deviceTime(instant, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", timeZone: "UTC" })} UTC`;

const namedRows = (headings, rows) =>
  table({ class: "table" }, headings, rows.map((cells) => namedRow({}, ...cells)));

export function overview({ service, alerts: problems, generatedAt }) {
  const [tone, title, meaning] = SERVICE[service];
  const isTroubled = service === "running" && problems.length > 0;
  const troubled = trn("Running, with {count} problem", "Running, with {count} problems", problems.length);
  return h(
    "section",
    { class: "card stack" },
    h(
      "div",
      { class: "overview" },
      h("i", { class: `lamp tone-${isTroubled ? "warn" : tone}` }),
      h("h2", {}, isTroubled ? troubled : title),
      h("p", { class: "muted" }, !isTroubled && `${meaning} `, tr("Checked {ago}.", { ago: ago(generatedAt) })),
    ),
    problems.map((words) => h("p", { class: "notice tone-bad" }, words)),
  );
}

export function feeds({ feeds }) {
  const row = ({ label, referenceTime, state, lastCycle }) => [
    [
      label,
      h(
        "small",
        {},
        referenceTime ? runName(referenceTime) : tr("No run yet"),
        lastCycle === "failed" && ` · ${tr("the last try failed")}`,
        lastCycle === "unfinished" && ` · ${tr("a run is being fetched")}`,
      ),
    ],
    referenceTime ? duration(Date.now() - Date.parse(referenceTime)) : ABSENT,
    chip(...FEED_STATES[state]),
  ];
  return card(
    trc("source of data", "Feeds"),
    feeds.length
      ? namedRows([trc("source of data", "Feed"), trc("of a forecast", "Age"), trc("condition", "State")], feeds.map(row))
      : none(tr("Nothing is published yet.")),
  );
}

export function sweeps({ sweeps: all, gaps }) {
  if (!all.length) return card(tr("Map sweeps"), none(tr("No sweep has begun.")));
  const gapsOf = ({ map, model }) => gaps.filter((gap) => gap.map === map && gap.model === model);
  return card(tr("Map sweeps"), ...all.flatMap((each) => sweepParts(each, gapsOf(each))));
}

function sweepParts(sweep, gaps) {
  const cell = ({ forecastHour, validAt, state, attempts }) => {
    const [sign, meaning] = HOUR_STATES[state];
    const tries = attempts > 1 ? `, ${tr("attempt {number}", { number: attempts })}` : "";
    return h(
      "li",
      { class: `sweep-${state}`, title: `${meaning}${tries}` },
      h("strong", {}, `+${forecastHour}`, h("span", { "aria-hidden": "true" }, sign)),
      deviceTime(validAt),
      h("span", { class: "unseen" }, labelled("", meaning + tries)),
    );
  };
  const count = (state) => sweep.hours.filter((hour) => hour.state === state).length;
  const tally = Object.entries(HOUR_STATES)
    .filter(([state]) => count(state))
    .map(([state, [sign, meaning]]) =>
      h("span", { class: `chip sweep-${state}` }, labelled(`${sign} ${meaning}`, count(state))),
    );
  const gap = ({ forecastHour, referenceTime, attempts, reason, filledBy }) =>
    entry(
      tr("Gap at +{hour} of {run}", { hour: forecastHour, run: runName(referenceTime) }),
      reason,
      [
        trn("{count} attempt.", "{count} attempts.", attempts),
        filledBy
          ? tr("The map shows the run of {time}.", { time: runName(filledBy) })
          : tr("No run of this model has that hour."),
      ].join(" "),
    );
  const titles = { propagation: tr("{model}, for the propagation map", { model: sweep.label }) };
  return [
    h("h3", {}, titles[sweep.map] ?? sweep.label),
    none(`${tr("Run of {time}", { time: runName(sweep.referenceTime) })}. ${zoneNote()}`),
    h("ol", { class: "sweep" }, sweep.hours.map(cell)),
    h("p", { class: "row" }, tally),
    gaps.map(gap),
  ];
}

function entry(title, detail, note) {
  return h(
    "div",
    { class: "entry" },
    h("h3", {}, title),
    h("p", {}, detail),
    h("p", { class: "muted small" }, note),
  );
}

export function work({ queues, workers }) {
  const queue = ({ name, running, waiting, scheduled }) => [name, running, waiting, scheduled];
  const worker = ({ id, queues: its, seenAt, isAlive }) => [
    [id, h("small", {}, its.join(", "))],
    ago(seenAt),
    isAlive ? chip("good", trc("a worker", "alive")) : chip("plain", trc("a worker", "gone")),
  ];
  const busy = queues.filter(({ running, waiting, scheduled }) => running + waiting + scheduled);
  const idle = queues.filter((each) => !busy.includes(each)).map(({ name }) => name);
  return card(
    tr("Queues and workers"),
    busy.length
      ? namedRows([tr("Queue"), trc("jobs", "Running"), trc("jobs", "Waiting"), trc("jobs", "Later")], busy.map(queue))
      : none(tr("There are no jobs.")),
    busy.length > 0 && idle.length > 0 && none(tr("Idle: {queues}.", { queues: idle.join(", ") })),
    workers.length > 0 && namedRows([tr("Worker"), trc("a worker", "Seen"), trc("condition", "State")], workers.map(worker)),
  );
}

export function failures({ failures }) {
  const group = ({ cause, count, lastAt, subjects, lastDetail }) =>
    entry(`${cause} × ${count}`, lastDetail, tr("Last {ago}: {jobs}", { ago: ago(lastAt), jobs: subjects.join(", ") }));
  return card(
    tr("Failures in the last 24 hours"),
    failures.length ? failures.map(group) : none(trc("failures", "None.")),
  );
}

export function withheld() {
  return card(
    tr("For the operator"),
    none(tr("Workers, failures, downloads and what to do about a problem are private.")),
    h("p", {}, h("a", { class: "button", href: "?key=" }, tr("Enter the key"))),
  );
}

// The transport figures of the last day, hour by hour and host by host.

const [HEIGHT_PX, TOP_PX, BOTTOM_PX, LEFT_PX] = [190, 20, 22, 44];
const HOURS = 25;
const MIB = 2 ** 20;

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const meanMs = (rows, key) =>
  sum(rows, "requests") ? (1000 * sum(rows, key)) / sum(rows, "requests") : null;

const MEASURES = [
  { name: "bytes", title: trc("amount of data", "Download"), unit: "MiB", of: (rows) => sum(rows, "bytes") / MIB },
  { name: "requests", title: tr("Requests"), unit: "", of: (rows) => sum(rows, "requests") },
  { name: "failures", title: tr("Failures"), unit: "", of: (rows) => sum(rows, "failures") },
  { name: "time", title: tr("Mean time"), unit: "ms", of: (rows) => meanMs(rows, "requestS") },
  { name: "wait", title: tr("Mean wait"), unit: "ms", of: (rows) => meanMs(rows, "waitingS") },
];

const figure = (value) =>
  value === null ? ABSENT : number(value, value % 1 && value < 10 ? 1 : 0);

export function downloads({ downloads: each }) {
  const title = tr("Downloads in the last 24 hours");
  if (!each.length) return card(title, none(tr("Nothing has been fetched.")));
  const row = (name, rows) => [
    name,
    figure(sum(rows, "bytes") / MIB),
    figure(sum(rows, "requests")),
    sum(rows, "savedBytes") ? figure(sum(rows, "savedBytes") / MIB) : ABSENT,
  ];
  const rows = each.map((it) => row([it.feed, it.isRehearsal && h("small", {}, tr("rehearsal"))], [it]));
  const real = each.filter(({ isRehearsal }) => !isRehearsal);
  if (real.length > 1) rows.push(row(tr("In all"), real));
  return card(
    title,
    namedRows([trc("source of data", "Feed"), "MiB", tr("Requests"), tr("MiB saved")], rows),
    h(
      "p",
      { class: "muted small" },
      tr("By every command and machine. Saved is what whole fields would have added."),
    ),
  );
}

function bars(transport, endsAt, measure, widthPx) {
  const lastMs = Math.floor(Date.parse(endsAt) / HOUR_MS) * HOUR_MS;
  const hours = Array.from({ length: HOURS }, (_, n) => {
    const ms = lastMs - (HOURS - 1 - n) * HOUR_MS;
    return { ms, value: measure.of(transport.filter(({ at }) => Date.parse(at) === ms)) };
  });
  const range = [0, Math.max(1, ...hours.map(({ value }) => value)) * 1.05];
  const [bottom, stepPx] = [HEIGHT_PX - BOTTOM_PX, (widthPx - LEFT_PX - 8) / HOURS];
  const y = scale(range, [bottom, TOP_PX]);
  const stride = stepPx < 20 ? 6 : 3;
  const bar = ({ ms, value }, n) => {
    const x = LEFT_PX + n * stepPx;
    const height = value ? Math.max(1.5, bottom - y(value)) : 0;
    const words = labelled(deviceTime(ms), `${figure(value)} ${measure.unit}`);
    const box = { x: x + 1.5, y: bottom - height, width: stepPx - 3, height, rx: 2 };
    const labelX = n === HOURS - 1 ? widthPx - 18 : x + stepPx / 2;
    return [
      value > 0 && s("rect", box, s("title", {}, words)),
      n % stride === 0 && textAround(labelX, bottom + 16, deviceTime(ms)),
    ];
  };
  return s(
    "svg",
    {
      class: `bars bars-${measure.name}`,
      viewBox: `0 0 ${widthPx} ${HEIGHT_PX}`,
      role: "img",
      "aria-label": tr("{measure} by hour", { measure: measure.title }),
    },
    valueAxis(ticks(range, 4), [LEFT_PX, widthPx], y),
    textBefore(LEFT_PX - 6, 10, measure.unit),
    hours.map(bar),
  );
}

export function wire({ transport, generatedAt }, widthPx, choose) {
  const title = tr("Transport in the last 24 hours");
  if (!transport.length) return card(title, none(tr("The service has fetched nothing.")));
  const measure = MEASURES.find(({ name }) => name === viewValue("measure")) ?? MEASURES[0];
  const hostRow = (host) => {
    const rows = transport.filter((row) => row.host === host);
    const feeds = [...new Set(rows.map((row) => row.feed))].join(", ");
    return [
      [host, h("small", {}, feeds)],
      ...MEASURES.slice(0, 4).map((each) => figure(each.of(rows))),
    ];
  };
  const options = MEASURES.map((each) => [each.name, each.title]);
  const hosts = [...new Set(transport.map((row) => row.host))].sort();
  return card(
    title,
    segmented("measure", trc("what is measured", "Figure"), options, measure.name, choose),
    bars(transport, generatedAt, measure, widthPx),
    h(
      "p",
      { class: "muted small" },
      [tr("By the service alone."), zoneNote(), tr("A request’s wait is the part of its time before the first byte.")].join(" "),
    ),
    namedRows([trc("a server", "Host"), "MiB", tr("Requests"), trc("requests", "Failed"), tr("Mean ms")], hosts.map(hostRow)),
  );
}
