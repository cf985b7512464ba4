// The API's routes, from its OpenAPI document.

import { byId, h } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { address } from "../shared/links.js";
import { fetchJson, loadInto } from "../shared/loading.js";

const prose = (text = "") => text.split("`").map((part, n) => (n % 2 ? h("code", {}, part) : part));

function parameter({ name, description, schema }) {
  const choices = schema.enum ? ` \`${schema.enum.join("` or `")}\`.` : "";
  return [h("dt", {}, h("code", {}, name)), h("dd", {}, prose(`${description ?? ""}${choices}`))];
}

function route([path, { get }]) {
  return h(
    "div",
    { class: "route" },
    h("h3", {}, h("code", {}, path)),
    h("p", {}, prose(`${get.summary}. ${get.description ?? ""}`)),
    get.parameters && h("dl", { class: "muted small" }, get.parameters.map(parameter)),
  );
}

function groups({ paths }) {
  const routes = Object.entries(paths);
  const tagOf = ([, { get }]) => get.tags[0];
  const group = (tag) =>
    h(
      "section",
      { class: "card", lang: "en" },
      h("h2", {}, tag),
      routes.filter((each) => tagOf(each) === tag).map(route),
    );
  return [...new Set(routes.map(tagOf))].map(group);
}

loadInto(byId("routes"), tr("the routes"), () => fetchJson(address("api/openapi.json")), groups);
