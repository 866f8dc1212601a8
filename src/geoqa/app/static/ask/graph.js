// The evidence as a graph that grows: each press on an entity draws a few more of its relations.

import { request } from "../api.js";
import { button, fill, h, icon } from "../dom.js";
import { action, failure } from "../feedback.js";
import { named, words as shared } from "../words.js";
import { Drawing } from "./drawing.js";
import { words } from "./words.js";

const FIRST_FACTS = 14;
const STEP = 6; // relations added by one press
const NODES = 120;

export async function graphView(panel, allFacts, ask) {
  const facts = allFacts.slice(0, FIRST_FACTS);
  const names = facts.flatMap(({ subject, object }) => [subject, object]);
  const { types } = await request("entities", { json: { names } });
  const canvas = h("div.canvas", { role: "img" });
  const picker = h("select", { "aria-label": words.entity, onchange: () => picker.value && choose(picker.value, 0) });
  const part = allFacts.length > facts.length && words.graphPart(facts.length, allFacts.length);
  const about = h("div.about", { "aria-live": "polite" }, h("p.muted", {}, part, words.graphHint));
  const zooms = Object.entries(words.zoom).map(([name, label]) =>
    button(icon(name), () => drawing[name](), ".quiet", { "aria-label": label, title: label }),
  );
  const bar = h("div.bar", {}, picker, h("span.apart", {}, zooms));
  const view = h("div.graph", { ondiscard: () => drawing.destroy() }, canvas, bar, about);
  fill(panel, view); // Cytoscape can only measure a canvas that is on the page
  const drawing = new Drawing(canvas, (name) => choose(name, STEP));
  const fetched = new Map();
  let chosen = "";

  function draw(some, someTypes) {
    drawing.add(some, someTypes);
    canvas.setAttribute("aria-label", words.canvas(...drawing.size()));
    fill(picker, h("option", { value: "" }, words.pick), drawing.entities().map((value) => h("option", { value }, value)));
    picker.value = chosen;
  }

  async function choose(name, step) {
    chosen = picker.value = name;
    drawing.highlight(name);
    try {
      if (!fetched.has(name)) fetched.set(name, await request("neighbours", { query: { name } }));
    } catch (error) {
      fill(about, failure(error, () => choose(name, step)));
      return;
    }
    if (chosen !== name) return;
    const found = fetched.get(name);
    const undrawn = () => found.facts.filter((fact) => !drawing.has(fact));
    const full = () => drawing.size()[0] >= NODES;
    if (step && !full() && undrawn().length) draw(undrawn().slice(0, step), found.types);
    const ended = found.truncated ? words.expandedPart : words.expanded;
    const note = full() ? words.graphFull : !undrawn().length && ended;
    const focused = about.contains(document.activeElement);
    fill(
      about,
      h("p", {}, h("b", {}, name), " ", h("small.muted", {}, named(shared.types, found.type))),
      found.definition && h("p", {}, found.definition),
      h(
        "div.actions",
        {},
        note ? h("span.muted", {}, note) : button(words.expand, action(() => choose(name, STEP))),
        button(words.askIt, () => ask((found.definition ? words.askAbout : words.askRelated)(name))),
      ),
    );
    if (focused) about.querySelector("button").focus({ preventScroll: true });
  }

  draw(facts, types);
  return view;
}
