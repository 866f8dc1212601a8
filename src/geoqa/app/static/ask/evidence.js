// What lies behind a reply: its facts, values, graph and Cypher. One panel is open at a time, built when first opened.

import { copy } from "../dialogs.js";
import { abridged, button, h, table } from "../dom.js";
import { load } from "../feedback.js";
import { named, words as shared } from "../words.js";
import { words } from "./words.js";

const FIRST_FACTS = 4;
const FIRST_QUERIES = 2;
const VALUES_IN_ANSWER = 20;

export function evidence({ facts, values, queries, status }, ask) {
  const kinds = [
    facts.length > 0 && [words.facts(facts.length), () => abridged(facts, FIRST_FACTS, factTable, shared.rest)],
    values.length > VALUES_IN_ANSWER && [words.values(values.length), () => valueList(values)],
    facts.length > 0 && [words.graph, async (panel) => (await import("./graph.js")).graphView(panel, facts, ask)],
    queries.length > 0 && [words.cypher, () => abridged(queries, FIRST_QUERIES, (some) => some.map(queryView), shared.rest)],
  ].filter(Boolean);
  const panels = kinds.map(() => h("div.panel", { hidden: true }));
  const toggles = kinds.map(([label], place) => button(label, () => open(panels[place].hidden ? place : -1), ".toggle"));

  function open(chosen) {
    panels.forEach((panel, place) => {
      panel.hidden = place !== chosen;
      toggles[place].setAttribute("aria-expanded", String(place === chosen));
      if (place !== chosen || panel.firstChild) return;
      load(panel, async () => kinds[place][1](panel)).then(() => {
        if (document.activeElement === toggles[place]) panel.scrollIntoView({ block: "nearest" });
      });
    });
  }

  open(status === "answered" && facts.length ? 0 : -1);
  return { toggles, panels };
}

function factTable(facts) {
  const rows = facts.map((fact) => [fact.subject, fact.predicate, fact.object, named(words.sources, fact.source)]);
  const view = table([...shared.triple, words.source], rows);
  [...view.tBodies[0].rows].forEach((row, place) => {
    const { citation } = facts[place]; // it may be a whole sentence, so it has a row to itself
    if (citation) row.after(h("tr.cited", {}, h("td", { colspan: 4 }, h("cite", {}, citation))));
  });
  return h("div.facts", {}, view);
}

const valueList = (values) => h("ul.values", {}, values.map((value) => h("li", {}, value)));

function queryView({ cypher, parameters }) {
  const lines = cypher.replace(/ (?=(?:OPTIONAL|WHERE|WITH|UNWIND|RETURN|LIMIT) )/g, "\n");
  const text = Object.keys(parameters).length ? `:param ${literal(parameters)};\n${lines}` : lines;
  const code = h("pre", { lang: "en" }, text);
  return h("div.query", {}, button(shared.copy, () => copy(text, words.cypherCopied), ".quiet"), code);
}

/** JSON, but for a map's keys, which Cypher does not quote. */
function literal(value) {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, each]) => `${key}: ${literal(each)}`).join(", ")}}`;
}
