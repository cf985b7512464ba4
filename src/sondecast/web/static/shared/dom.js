// Builds elements. Text only ever becomes text nodes, so a name cannot turn into markup.

const SVG = "http://www.w3.org/2000/svg";
const NARROWEST_PX = 240;

/**
 * `h("a", { href, class: "x", onclick, style: { left: "2px" } }, "text", child, [more])`.
 * Attributes and children that are null, undefined or false are left out.
 */
export function h(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** Builds an SVG element, with the same arguments as `h`. */
export function s(tag, attributes, ...children) {
  return build(document.createElementNS(SVG, tag), attributes, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** Refills an element, and gives the focus back to whatever has the same `data-key`. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, ...children);
  if (focused) {
    element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}

/** The room for a drawing inside an element's padding. A smaller one is drawn at this and scaled. */
export function innerWidthPx(element) {
  const { paddingLeft, paddingRight } = getComputedStyle(element);
  return Math.max(
    NARROWEST_PX,
    element.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight),
  );
}

export function byId(id) {
  return document.getElementById(id);
}

export const TICK = "m5 12.5 4.5 4.5L19 7.5";

/** A stroked icon, from a path on a 24 by 24 grid. */
export function icon(path) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return s("svg", attributes, s("path", { d: path }));
}

export const bulletList = (attributes, items) =>
  h("ul", attributes, items.map((item) => h("li", {}, item)));

/** A row of a table, whose first cell names it. */
export const namedRow = (attributes, name, ...cells) =>
  h("tr", attributes, h("th", { scope: "row" }, name), cells.map((cell) => inCell("td", {}, cell)));

/** A heading is a `th` or its content. A row is a `tr`, or the content of each of its cells. */
export function table(attributes, headings, rows) {
  const head = headings.map((heading) => inCell("th", { scope: "col" }, heading));
  const line = (row) => (Array.isArray(row) ? h("tr", {}, row.map((cell) => h("td", {}, cell))) : row);
  return h("table", attributes, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line)));
}

const inCell = (tag, attributes, content) =>
  content?.localName === tag ? content : h(tag, attributes, content);

/** Radio buttons that look like a switch. `options` are `[value, label]` pairs. */
export function segmented(name, legend, options, chosen, choose, { showLegend = false } = {}) {
  const option = ([value, label]) => {
    const input = h("input", {
      type: "radio",
      name,
      value,
      checked: value === chosen,
      "data-key": `${name}:${value}`,
      onchange: () => choose(value),
    });
    return h("label", {}, input, h("span", {}, label));
  };
  return h(
    "fieldset",
    { class: "choice" },
    h("legend", { class: showLegend ? null : "unseen" }, legend),
    h("div", { class: "segmented" }, options.map(option)),
  );
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name !== "style") element.setAttribute(name, value === true ? "" : value);
    else for (const entry of Object.entries(value)) element.style.setProperty(...entry);
  }
  element.append(...present(children));
  return element;
}
