// What a dry run found.

import { abridged, h, table } from "../dom.js";
import { count, named, words as shared } from "../words.js";
import { joined } from "./parts.js";
import { words } from "./words.js";

export function reportView(kind, report) {
  const { files, first, notes, hints, replaced } = report;
  const figures = Object.entries(words.counts).filter(([key]) => key !== "entities" || kind === "sources");
  const figure = ([key, label]) => h("div", {}, h("dt", {}, label), h("dd", {}, count(report[key])));
  const listed = (key) => report[key].length > 0 && h("p.small", {}, h("b", {}, words[key]), " ", report[key].join("、"));
  return h(
    "div.stack.report",
    {},
    h("h3", {}, words.report),
    h("dl.figures", {}, figures.map(figure)),
    replaced != null && h("p.notice", { "data-hue": "plain" }, words.replaces(report.name, words[kind].size(replaced))),
    kind === "sources" ? factTable(first) : termTable(first),
    h("div", {}, listed("relations"), listed("attributes"), hints.map((hint) => h("p.small", {}, h("b", {}, words.hints), " ", hint))),
    h("div", {}, abridged(files, 5, (some) => some.map(fileView), shared.rest)),
    notes.length > 0 &&
      h("details", { open: report.skipped > 0 }, h("summary", {}, words.notes(notes.length)), abridged(notes, 10, noteTable, shared.rest)),
  );
}

const factTable = (facts) =>
  table(
    [...shared.triple, words.kind],
    facts.map((fact) => [fact.subject, fact.predicate, fact.object, fact.relation ? words.relations : words.attributes]),
  );

const termTable = (terms) =>
  table(words.termColumns, terms.map(({ term, type, aliases }) => [term, named(shared.types, type), aliases.join("、")]));

const noteTable = (notes) =>
  table(words.noteColumns, notes.map(({ file, line, action, reason }) => [line ? `${file}:${line}` : file, words.actions[action], reason]));

const fileView = ({ name, format, encoding, layout, inferred }) =>
  h("p.small", {}, h("b", {}, name), " ", joined(format, encoding, named(words.layouts, layout), inferred.join("; ")));
