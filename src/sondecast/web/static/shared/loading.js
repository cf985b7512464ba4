// Fetching, and what a page says while it waits, has nothing, or has failed.

import { isBundle, variantIn } from "./bundles.js";
import { fill, h } from "./dom.js";
import { language, tr } from "./language.js";

const PATIENCE_MS = 45_000;
const RETRY_MS = 5000;

/**
 * A failed fetch, with a message that is fit to show. `status` is 0 when no answer came.
 * If the server refused a parameter, `parameter` is its name and `reason` says why.
 */
export class FetchError extends Error {
  constructor(message, status, { parameter, reason } = {}) {
    super(message);
    Object.assign(this, { status, parameter, reason });
  }

  /** Whether asking again may help. */
  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

/** Throws a `FetchError` unless the whole body comes. */
export async function fetchBytes(url, options) {
  const headers = { "Accept-Language": language, ...options?.headers };
  let response, bytes;
  try {
    response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    throw new FetchError(tr("The server could not be reached. Check your signal."), 0);
  }
  if (!response.ok) throw errorOf(response, textOf(bytes));
  return bytes;
}

const textOf = (bytes) => new TextDecoder().decode(bytes);

export async function fetchText(url, cache = "no-cache") {
  const text = textOf(await fetchBytes(url, { cache }));
  return isBundle(url) ? variantIn(parsed(text), url, language) : text;
}

export const fetchJson = async (url, cache) => parsed(await fetchText(url, cache));

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new FetchError(tr("The answer was not forecast data. Is this network asking you to sign in?"), 0);
  }
}

function errorOf({ status }, text) {
  try {
    const body = JSON.parse(text);
    return new FetchError(tr("The server says: {reason}.", { reason: body.error.toString() }), status, body);
  } catch {
    if (status === 404) return new FetchError(tr("That has not been published."), status);
    return new FetchError(tr("The server answered with error {status}.", { status }), status);
  }
}

/** Returns `run(promise, use, fail)`, which drops any answer that a later run has overtaken. */
export function latestOnly() {
  let newest = 0;
  return async (promise, use, fail) => {
    const mine = ++newest;
    let answer;
    try {
      answer = await promise;
    } catch (error) {
      if (!(error instanceof FetchError)) throw error;
      return mine === newest ? fail(error) : undefined;
    }
    return mine === newest ? use(answer) : undefined;
  };
}

const showState = (element, role, ...parts) => fill(element, h("div", { class: "state", role }, parts));

/** `what` is a translated noun with its article, such as "the forecast". */
export function showLoading(element, what) {
  showState(element, "status", h("span", { class: "spinner" }), h("p", {}, tr("Loading {what}…", { what })));
}

export function showEmpty(element, title, ...advice) {
  showState(element, "status", h("p", { class: "state-title" }, title), h("p", {}, advice));
}

export function showFailure(element, what, error, retry) {
  const title = h("p", { class: "state-title" }, tr("Could not load {what}", { what }));
  const button = h("button", { class: "button", type: "button", onclick: retry }, tr("Try again"));
  showState(element, "alert", title, h("p", {}, error.message), button);
}

/** Calls `retry` in a while, unless what the element now shows has been replaced by then. */
export function retryWhileShown(element, retry) {
  const shown = element.firstChild;
  const attempt = () => shown.isConnected && (document.hidden ? wait() : retry());
  const wait = () => setTimeout(attempt, RETRY_MS);
  wait();
}

/** For a part of a page that no update would load again: it catches up after a network cut. */
export function showFailureAndRetry(element, what, error, retry) {
  showFailure(element, what, error, retry);
  if (error.mayPass) retryWhileShown(element, retry);
}

const runsInto = new WeakMap();

/** Fills a part of a page with what `draw` makes of the answer to `ask()`, unless a later call has taken that part. */
export function loadInto(element, what, ask, draw) {
  const retry = () => loadInto(element, what, ask, draw);
  const fail = (error) => showFailureAndRetry(element, what, error, retry);
  showLoading(element, what);
  if (!runsInto.has(element)) runsInto.set(element, latestOnly());
  runsInto.get(element)(ask(), (answer) => fill(element, draw(answer)), fail);
}
