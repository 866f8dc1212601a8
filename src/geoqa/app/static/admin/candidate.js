// One candidate fact: its three parts to edit, and the sentence that it came from.

import { h } from "../dom.js";
import { words as shared } from "../words.js";
import { badge, joined } from "./parts.js";
import { words } from "./words.js";

const PARTS = ["subject", "predicate", "object"];
const HUES = { new: "rock", duplicate: "place", conflict: "process" };

/** Nothing is ticked for the reviewer, except by an edit. `edits` outlives the row. */
export function candidateRow(candidate, edits) {
  const { id, sentence, object, mark, existing, confidence, document, page } = candidate;
  const box = h("input", { type: "checkbox", "aria-label": words.pick(PARTS.map((part) => candidate[part]).join(" ")) });
  const field = (part, place) => {
    const oninput = ({ target }) => {
      edits.set(id, { ...edits.get(id), [part]: target.value });
      box.checked = true;
    };
    return h("input", { value: edits.get(id)?.[part] ?? candidate[part], required: true, "aria-label": shared.triple[place], oninput });
  };
  const fields = PARTS.map(field);
  const at = sentence.indexOf(object); // a candidate's offsets are into its document
  const quoted = at < 0 ? sentence : [sentence.slice(0, at), h("mark", {}, object), sentence.slice(at + object.length)];
  const details = joined(mark === "conflict" && words.existing(existing), words.confidence(confidence), document, page && words.page(page));
  const body = [h("div.triple", {}, fields), h("blockquote", {}, quoted), h("p.small", {}, badge(words.marks[mark], HUES[mark]), details)];
  return {
    view: h("li", {}, h("label.tick", {}, box), h("div.what", {}, body)),
    box,
    valid: () => fields.every((each) => each.reportValidity()),
    choice: () => ({ id, ...edits.get(id) }),
  };
}
