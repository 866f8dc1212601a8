// Facts on a Cytoscape canvas. Elements have numbers for ids, so no name ever reaches a selector.

import cytoscape from "../vendor/cytoscape-3.35.1.esm.min.js";
import { FAMILIES, hue } from "./hues.js";
import { layOut } from "./layout.js";

const FONT = 14;
const LABEL_CHARS = 10;
const PREDICATE_CHARS = 12; // of those that run one way between two nodes
const TURN = 14; // from a node to the stem that its branches share
const MARGIN = 12;
const TWO_SIDES = 520; // a narrower canvas has room for branches on one side only
const LEGIBLE = 0.7; // the least zoom, until the user asks for the whole graph
const BEHAVIOUR = { minZoom: 0.1, maxZoom: 2.5, autounselectify: true, autoungrabify: true, boxSelectionEnabled: false };
const dark = matchMedia("(prefers-color-scheme: dark)");

export class Drawing {
  #cy;
  #nodes = new Map(); // [entity] or [predicate, value], as JSON -> its node
  #links = new Map(); // the ids of two nodes, in order -> the facts between them
  #drawn = new Set();
  #roots = []; // in the order that they are tried; fixed by the first facts, so that the picture keeps its shape
  #width = 0;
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
    this.#resizing = new ResizeObserver(() => container.clientWidth && container.clientWidth !== this.#width && this.#arrange());
    this.#resizing.observe(container);
  }

  has = (fact) => this.#drawn.has(key(fact));
  size = () => [this.#cy.nodes().length, this.#drawn.size];
  entities = () => this.#cy.nodes("[name]").map((node) => node.data("name"));
  larger = () => this.#zoom(this.#cy.zoom() * 1.3);
  smaller = () => this.#zoom(this.#cy.zoom() / 1.3);

  /** An object that `types` lacks is a value. */
  add(facts, types) {
    const evidence = !this.#drawn.size;
    for (const fact of facts) {
      if (this.has(fact)) continue;
      this.#drawn.add(key(fact));
      const [from, to] = [fact.subject, fact.object].map((text) => this.#node(text, fact.predicate, types));
      const ends = [from.id(), to.id()];
      const pair = String([...ends].sort());
      if (!this.#links.has(pair)) this.#links.set(pair, { ends, evidence, facts: [] });
      this.#links.get(pair).facts.push({ from: from.id(), predicate: fact.predicate });
    }
    if (evidence) {
      // What a node says counts for more than what is said of it, so that a line of ancestors starts at its foot.
      const weight = (link, id) => (link.ends.includes(id) ? 1 + link.facts.some(({ from }) => from === id) : 0);
      const degree = (node) => [...this.#links.values()].reduce((sum, link) => sum + weight(link, node.id()), 0);
      this.#roots = [...this.#nodes.values()].sort((one, other) => degree(other) - degree(one));
    }
    this.#arrange();
  }

  highlight(name) {
    this.#cy.nodes().removeClass("chosen");
    this.#nodes.get(JSON.stringify([name])).addClass("chosen");
  }

  fit() {
    this.#cy.resize().fit(undefined, MARGIN);
    if (this.#cy.zoom() > 1) this.#cy.zoom(1).center();
  }

  destroy() {
    dark.removeEventListener("change", this.#restyle);
    this.#resizing.disconnect();
    this.#cy.destroy();
  }

  #zoom(level) {
    this.#cy.zoom({ level, renderedPosition: { x: this.#cy.width() / 2, y: this.#cy.height() / 2 } });
  }

  #node(text, predicate, types) {
    const entity = Object.hasOwn(types, text) && { name: text, hue: hue(types[text]) };
    const known = JSON.stringify(entity ? [text] : [predicate, text]);
    if (!this.#nodes.has(known)) {
      const label = shortened(text, LABEL_CHARS);
      const data = { id: `n${this.#nodes.size}`, text, label, width: 22 + measured(label, FONT), ...entity };
      this.#nodes.set(known, this.#cy.add({ data }));
    }
    return this.#nodes.get(known);
  }

  #arrange() {
    const container = this.#cy.container();
    this.#width = container.clientWidth;
    const nodes = [...new Set([...this.#roots, ...this.#nodes.values()])];
    const links = [...this.#links.values()];
    const places = layOut(
      nodes.map((node) => node.data()),
      links.map((link) => ({ ends: link.ends, width: TURN + 42 + measured(caption(link, link.ends[0], 1, false), FONT - 2) })),
      this.#width < TWO_SIDES ? [1] : [1, -1],
    );
    this.#cy.batch(() => {
      this.#cy.edges().remove();
      for (const node of nodes) node.position({ x: places.get(node.id()).x, y: places.get(node.id()).y });
      this.#cy.add(links.map((link) => edge(link, places)));
    });
    const { w, h } = this.#cy.elements().boundingBox();
    const scale = Math.max(LEGIBLE, Math.min(1, (this.#width - 2 * MARGIN) / w));
    container.style.height = `${h * scale + 2 * MARGIN}px`; // within the bounds that the style sheet sets
    this.fit();
    if (this.#cy.zoom() < LEGIBLE) this.#focus(this.#cy.nodes(".chosen")[0] ?? nodes[0]);
  }

  /** Shows as much as is legible about a node and its branches, with no empty strip at an edge. */
  #focus(node) {
    const [near, all] = [node.union(node.outgoers()), this.#cy.elements()].map((each) => each.boundingBox());
    const pan = (axis, room) => {
      const [low, high] = [`${axis}1`, `${axis}2`];
      const centred = (box) => (room - LEGIBLE * (box[low] + box[high])) / 2;
      const [least, most] = [room - MARGIN - LEGIBLE * all[high], MARGIN - LEGIBLE * all[low]];
      return least > most ? centred(all) : Math.min(most, Math.max(least, centred(near)));
    };
    this.#cy.viewport({ zoom: LEGIBLE, pan: { x: pan("x", this.#cy.width()), y: pan("y", this.#cy.height()) } });
  }
}

/** One line for all the facts between two nodes. A branch of the tree runs from the parent, whichever way they do. */
function edge(link, places) {
  const [source, target] = places.get(link.ends[0]).parent === link.ends[1] ? [...link.ends].reverse() : link.ends;
  const [start, end] = [places.get(source), places.get(target)];
  const branch = end.parent === source;
  const [forwards, backwards] = [true, false].map((way) => link.facts.some(({ from }) => (from === source) === way));
  const label = caption(link, source, Math.sign(end.x - start.x), branch);
  const offset = 14 + measured(label, FONT - 2) / 2;
  const inTheWay = ({ x, y }) => x === start.x && x === end.x && (y - start.y) * (y - end.y) < 0;
  const bent = !branch && [...places.values()].some((each) => each.parent || inTheWay(each)); // across a tree, or past a rung
  return { data: { source, target, label, offset, branch, bent, forwards, backwards, evidence: link.evidence } };
}

/** Branches share their start, where no arrowhead could be told from another's, so their words carry the arrows. */
function caption({ facts }, source, side, branch) {
  const [out, back] = [true, false].map((way) => {
    const predicates = facts.filter(({ from }) => (from === source) === way).map(({ predicate }) => predicate);
    return shortened(predicates.join("、"), PREDICATE_CHARS);
  });
  const arrowed = (text, way) => text && (back && branch ? (way > 0 ? `${text} →` : `← ${text}`) : text);
  return [arrowed(out, side), arrowed(back, -side)].filter(Boolean).join("\n");
}

const key = ({ subject, predicate, object }) => JSON.stringify([subject, predicate, object]);

function shortened(text, most) {
  const characters = [...text.replace(/\s+/g, " ")];
  const cut = characters.findIndex((_, place) => measured(characters.slice(0, place + 1).join(""), 1) > most);
  return cut < 0 ? characters.join("") : `${characters.slice(0, cut - 1).join("")}…`;
}

/** The width of the longest line, roughly. */
function measured(text, size) {
  const width = (line) => [...line].reduce((sum, each) => sum + (each < "\u2000" ? 0.62 : 1), 0);
  return size * Math.max(...text.split("\n").map(width));
}

/** A canvas cannot use the page's colour variables, so they are read out. */
function style() {
  const page = getComputedStyle(document.body);
  const colour = (name) => page.getPropertyValue(`--${name}`).trim();
  const text = { "font-family": "sans-serif" };
  const line = (name) => Object.fromEntries(["line", "source-arrow", "target-arrow"].map((part) => [`${part}-color`, colour(name)]));
  const rules = {
    node: {
      ...text,
      label: "data(label)",
      shape: "round-rectangle",
      width: "data(width)",
      height: 28,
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
        { color: colour(family), "background-color": colour(`${family}-soft`), "border-color": colour(family), "corner-radius": 14 },
      ]),
    ),
    "node.chosen": { "border-width": 2.5, "font-weight": "bold" },
    edge: {
      ...text,
      ...line("edge"),
      width: 1.2,
      color: colour("muted"),
      "font-size": FONT - 2,
      "text-wrap": "wrap",
      "line-height": 1.2,
      "arrow-scale": 0.85,
      "text-background-color": colour("paper"),
      "text-background-opacity": 1,
      "text-background-padding": 2,
    },
    "edge[?branch]": {
      "target-label": "data(label)",
      "target-text-offset": "data(offset)",
      "curve-style": "round-taxi",
      "taxi-direction": "horizontal",
      "taxi-turn": TURN,
      "taxi-turn-min-distance": 1,
      "taxi-radius": 8,
    },
    "edge[!branch]": { label: "data(label)", "curve-style": "bezier" },
    "edge[?bent]": { "curve-style": "unbundled-bezier", "control-point-distances": 120, "line-style": "dashed" },
    "edge[?forwards]": { "target-arrow-shape": "triangle" },
    "edge[?backwards][!branch]": { "source-arrow-shape": "triangle" },
    "edge[?evidence]": { ...line("accent"), width: 1.5, color: colour("accent") },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
