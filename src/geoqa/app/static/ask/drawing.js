// Facts on a Cytoscape canvas. Elements have numbers for ids, so no name ever reaches a selector.

import cytoscape from "../vendor/cytoscape-3.35.1.esm.min.js";
import { FAMILIES, hue } from "./hues.js";

const FONT = 14;
const LABEL_CHARS = 12;
const PREDICATES = 3; // on one arrow
const EDGE = 120;
const STRETCH = 1.6;
const LARGEST_FIT = 1.1;
const BEHAVIOUR = { minZoom: 0.2, maxZoom: 2.5, autounselectify: true, boxSelectionEnabled: false };
const FORCES = {
  name: "cose",
  animate: false,
  fit: false,
  numIter: 400,
  idealEdgeLength: () => 60,
  nodeRepulsion: () => 30_000,
  nodeOverlap: 20,
  componentSpacing: 30,
};
const dark = matchMedia("(prefers-color-scheme: dark)");

export class Drawing {
  #cy;
  #nodes = new Map(); // entity -> its node
  #drawn = new Set();
  #stretch = 1;
  #resizing;
  #restyle = () => this.#cy.style(style());

  constructor(container, onPress) {
    // The wheel scrolls the page, unless Ctrl is held, as it is by a pinch on a touchpad.
    container.addEventListener("wheel", (event) => event.ctrlKey || event.stopImmediatePropagation(), true);
    this.#cy = cytoscape({ container, style: style(), layout: { name: "preset" }, ...BEHAVIOUR });
    this.#cy.on("tap", "node[name]", ({ target }) => onPress(target.data("name")));
    this.#cy.on("mouseover mouseout", "node", ({ type, target }) => {
      container.title = type === "mouseover" ? target.data("text") : "";
      container.classList.toggle("pointing", type === "mouseover" && Boolean(target.data("name")));
    });
    dark.addEventListener("change", this.#restyle);
    this.#resizing = new ResizeObserver(() => this.fit());
    this.#resizing.observe(container);
  }

  has = (fact) => this.#drawn.has(key(fact));
  size = () => [this.#cy.nodes().length, this.#drawn.size];
  entities = () => [...this.#nodes.keys()];
  larger = () => this.#zoom(this.#cy.zoom() * 1.3);
  smaller = () => this.#zoom(this.#cy.zoom() / 1.3);

  /** An object that `types` lacks is a value. New nodes start in a ring about the entity `around`. */
  add(facts, types, around) {
    const old = this.#cy.nodes();
    const centre = { ...(this.#nodes.get(around)?.position() ?? { x: 0, y: 0 }) };
    for (const fact of facts) {
      if (this.has(fact)) continue;
      this.#drawn.add(key(fact));
      const [source, target] = [fact.subject, fact.object].map((name) => this.#node(name, types).id());
      this.#link(source, target, shortened(fact.predicate), !around);
    }
    const fresh = this.#cy.nodes().difference(old);
    fresh.positions((_, place) => {
      const angle = (2 * Math.PI * place) / fresh.length + old.length;
      return { x: centre.x + EDGE * Math.cos(angle), y: centre.y + EDGE * Math.sin(angle) };
    });
    this.#arrange();
    this.fit();
  }

  highlight(name) {
    this.#cy.nodes().removeClass("chosen");
    this.#nodes.get(name).addClass("chosen");
  }

  fit() {
    if (!this.#cy.container().clientWidth) return;
    this.#cy.resize().fit(undefined, 16);
    if (this.#cy.zoom() > LARGEST_FIT) this.#cy.zoom(LARGEST_FIT).center();
  }

  destroy() {
    dark.removeEventListener("change", this.#restyle);
    this.#resizing.disconnect();
    this.#cy.destroy();
  }

  #zoom(level) {
    this.#cy.zoom({ level, renderedPosition: { x: this.#cy.width() / 2, y: this.#cy.height() / 2 } });
  }

  #node(text, types) {
    if (this.#nodes.has(text)) return this.#nodes.get(text);
    const label = shortened(text);
    const width = 24 + [...label].reduce((sum, each) => sum + (each < "\u2000" ? 0.6 : 1) * FONT, 0);
    const entity = Object.hasOwn(types, text) && { name: text, hue: hue(types[text]) };
    const node = this.#cy.add({ data: { id: `n${this.#cy.nodes().length}`, text, label, width, ...entity } });
    if (entity) this.#nodes.set(text, node);
    return node;
  }

  /** One arrow carries every predicate from one node to another, since parallel labels would cover each other. */
  #link(source, target, label, evidence) {
    const id = source + target;
    const edge = this.#cy.getElementById(id);
    if (edge.empty()) this.#cy.add({ data: { id, source, target, label, evidence } });
    else if (edge.data("label").split("\n").length < PREDICATES) edge.data("label", `${edge.data("label")}\n${label}`);
    else if (!edge.data("label").endsWith("\n…")) edge.data("label", `${edge.data("label")}\n…`);
  }

  /** Forces give a round shape, which is then turned and stretched to suit the canvas. */
  #arrange() {
    const nodes = this.#cy.nodes();
    const move = (to) => nodes.positions((node) => to(node.position()));
    move(({ x, y }) => ({ x: x / this.#stretch, y }));
    this.#cy.layout(FORCES).run();
    const wide = this.#cy.width() > this.#cy.height();
    const { w, h } = nodes.boundingBox();
    if (wide ? h > 1.2 * w : w > 1.5 * h) move(({ x, y }) => ({ x: y, y: x }));
    this.#stretch = wide ? STRETCH : 1;
    move(({ x, y }) => ({ x: x * this.#stretch, y }));
  }
}

const key = ({ subject, predicate, object }) => JSON.stringify([subject, predicate, object]);

function shortened(text) {
  const characters = [...text.replace(/\s+/g, " ")];
  return characters.length > LABEL_CHARS ? `${characters.slice(0, LABEL_CHARS - 1).join("")}…` : characters.join("");
}

/** A canvas cannot use the page's colour variables, so they are read out. */
function style() {
  const page = getComputedStyle(document.body);
  const colour = (name) => page.getPropertyValue(`--${name}`).trim();
  const text = { label: "data(label)", "font-family": "sans-serif" };
  const line = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const rules = {
    node: {
      ...text,
      shape: "round-rectangle",
      width: "data(width)",
      height: 30,
      color: colour("ink"),
      "font-size": FONT,
      "text-valign": "center",
      "background-color": colour("card"),
      "border-color": colour("edge"),
      "border-width": 1,
      "corner-radius": 4,
    },
    ...Object.fromEntries(
      FAMILIES.map((family) => [
        `node[hue = "${family}"]`,
        { color: colour(family), "background-color": colour(`${family}-soft`), "border-color": colour(family), "corner-radius": 15 },
      ]),
    ),
    "node.chosen": { "border-width": 2.5, "font-weight": "bold" },
    edge: {
      ...text,
      ...line("edge"),
      width: 1.2,
      color: colour("muted"),
      "font-size": FONT - 2,
      "curve-style": "bezier",
      "control-point-step-size": 64,
      "text-wrap": "wrap",
      "line-height": 1.2,
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.85,
      "text-background-color": colour("paper"),
      "text-background-opacity": 1,
      "text-background-padding": 2,
    },
    "edge[?evidence]": { ...line("accent"), width: 1.8, color: colour("accent") },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
