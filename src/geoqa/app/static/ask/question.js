// A question, with the entities that were found in it marked.

import { h, marked } from "../dom.js";
import { named, words as shared } from "../words.js";
import { hue } from "./hues.js";
import { words } from "./words.js";

export function questionView({ question, reply }) {
  const mark = (text, { type, name }) => {
    const unknown = reply.status === "unknown_entity" && name == null && type !== "RELA";
    const title = unknown ? words.unlisted : [name, named(shared.types, type)].filter(Boolean).join(" · ");
    return h("mark", { "data-hue": unknown ? "unknown" : hue(type), title }, text);
  };
  return h("h2.question", {}, marked(question, reply?.entities ?? [], mark));
}
