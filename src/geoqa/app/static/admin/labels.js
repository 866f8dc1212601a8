// The labelling queue: the questions whose class the intent model is least sure of.

import { download, request } from "../api.js";
import { button, h, select } from "../dom.js";
import { action, load } from "../feedback.js";
import { empty, entry, joined } from "./parts.js";
import { words } from "./words.js";

export function labelsTab() {
  const list = h("div");
  const refresh = () =>
    load(list, async () => {
      const { labels, questions } = await request("admin/labels/queue");
      const choices = Object.fromEntries(labels.map(({ name, description }) => [name, description || name]));
      return questions.length ? h("ul.entries.labels", {}, questions.map((each) => row(each, choices))) : empty(words.noLabels);
    });
  const actions = [
    button(words.nextBatch, action(refresh)),
    button(words.downloadLabels, action(() => download("admin/labels", {}, "labels.tsv"))),
  ];
  return { view: h("div.stack", {}, h("p.muted", {}, words.labelHelp), list, h("div.actions", {}, actions)), refresh };
}

function row({ question, count, suggested, confidence, flags }, choices) {
  const mark = (saved) => {
    save.textContent = saved ? words.saved : words.save;
    save.classList.toggle("quiet", saved);
  };
  const label = select(choices, { "aria-label": words.label(question), required: true, onchange: () => mark(false) });
  label.value = suggested;
  const put = async () => {
    if (!label.reportValidity()) return;
    await request("admin/labels", { method: "PUT", json: { question, label: label.value } });
    mark(true);
  };
  const save = button(words.save, action(put));
  return entry(question, joined(words.times(count), flags && words.flags(flags), words.suggested(confidence)), [label, save]);
}
