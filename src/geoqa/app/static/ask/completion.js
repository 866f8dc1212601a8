// The list of completions under the question field: an ARIA combobox that leaves input methods alone.

import { request } from "../api.js";
import { fill, h } from "../dom.js";
import { named, words as shared } from "../words.js";
import { hue } from "./hues.js";
import { words } from "./words.js";

const PAUSE_MS = 80;

export function attachCompletion(input, list, longest) {
  let completions = [];
  let active = -1;
  let timer;
  let ticket;
  const typed = () => input.value.slice(0, input.selectionStart);

  function show(found) {
    clearTimeout(timer);
    ticket = null;
    completions = found;
    list.hidden = !found.length;
    input.setAttribute("aria-expanded", String(!list.hidden));
    fill(list, found.map(option));
    activate(-1);
  }

  function option({ text, type, hint, alias }, place) {
    const attributes = { role: "option", id: `completion-${place}`, "data-hue": hue(type), onclick: () => accept(place) };
    return h("li", attributes, h("b", {}, text), h("span", {}, alias ? words.alias(alias) : hint), h("small", {}, named(shared.types, type)));
  }

  function activate(place) {
    active = place;
    [...list.children].forEach((item, index) => item.setAttribute("aria-selected", String(index === place)));
    if (place < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[place].id);
    list.children[place].scrollIntoView({ block: "nearest" });
  }

  function accept(place) {
    const { start, text, end } = completions[place];
    input.setRangeText(text, [...input.value].slice(0, start).join("").length, end, "end");
    show([]);
  }

  async function fetchCompletions() {
    const q = typed();
    if (!q.trim() || [...q].length > longest) return show([]);
    const mine = (ticket = Symbol());
    const found = await request("complete", { query: { q }, quiet: true }).catch(() => ({ completions: [] }));
    if (mine === ticket) show(found.completions.map((each) => ({ ...each, end: q.length })));
  }

  function changed(event) {
    clearTimeout(timer);
    ticket = null;
    if (event.isComposing) return show([]);
    activate(-1);
    timer = setTimeout(fetchCompletions, PAUSE_MS);
  }

  input.addEventListener("input", changed);
  input.addEventListener("compositionend", changed);
  input.addEventListener("blur", () => show([]));
  input.form.addEventListener("submit", () => show([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
  input.addEventListener("keydown", (event) => {
    // Safari ends the composition before it reports the key that did so, which it marks 229.
    if (event.isComposing || event.keyCode === 229) {
      if (event.key === "Enter") event.preventDefault();
      return;
    }
    if (list.hidden) return;
    const last = completions.length - 1;
    if (event.key === "ArrowDown") activate(active === last ? -1 : active + 1);
    else if (event.key === "ArrowUp") activate(active < 0 ? last : active - 1);
    else if (event.key === "Escape") show([]);
    else if (["Enter", "Tab"].includes(event.key) && active >= 0) accept(active);
    else return;
    event.preventDefault();
  });
}
