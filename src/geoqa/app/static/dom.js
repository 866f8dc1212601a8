// Building elements. Strings only ever become text nodes, so markup in a name stays text.

export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key.slice("on".length), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Lists are flattened, and `condition && child` may be left false. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `static/icons.svg#${name}`);
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  return fill(svg, use);
}

export const byId = (id) => document.getElementById(id);

export const button = (label, onclick, look = "", attributes = {}) =>
  h(`button${look}`, { type: "button", onclick, ...attributes }, label);

export const labelled = (label, control) => h("label.labelled", {}, h("span", {}, label), control);

/** `choices` maps each value to its label. */
export const select = (choices, attributes = {}) =>
  h("select", attributes, Object.entries(choices).map(([value, label]) => h("option", { value }, label)));

export function table(headings, rows) {
  const head = h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/** A text with its spans wrapped by `mark`. Offsets count code points, as the service's do. */
export function marked(text, spans, mark) {
  const characters = [...text];
  const parts = [];
  let done = 0;
  for (const span of [...spans].sort((one, other) => one.start - other.start)) {
    if (span.start < done) continue;
    parts.push(characters.slice(done, span.start).join(""), mark(characters.slice(span.start, span.end).join(""), span));
    done = span.end;
  }
  return [...parts, characters.slice(done).join("")];
}

/** Shows the first few of a list, and more at each press. `draw` makes one element of the items shown. */
export function abridged(items, first, draw, label) {
  const box = h("div", { tabindex: -1 });
  const show = (count) => {
    const more = () => show(count + 200).focus({ preventScroll: true });
    return fill(box, draw(items.slice(0, count)), items.length > count && button(label(items.length - count), more, ".quiet.more"));
  };
  return show(first);
}
