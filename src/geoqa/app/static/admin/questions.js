// What people asked: what went unanswered, what is asked most, what was flagged, and what the graph most lacks.

import { request } from "../api.js";
import { questionsHash } from "../ask/share.js";
import { confirmed } from "../dialogs.js";
import { abridged, button, h } from "../dom.js";
import { action, load } from "../feedback.js";
import { words as shared } from "../words.js";
import { badge, empty, entry, joined } from "./parts.js";
import { words } from "./words.js";

const LISTED = 500;
const HUES = { answered: "rock", ambiguous: "place", no_data: "plain", unknown_entity: "process", out_of_scope: "science" };

export function questionsTab() {
  const list = h("div");
  let view = "unanswered";
  const refresh = () => {
    for (const each of switches) each.setAttribute("aria-pressed", String(each.value === view));
    return load(list, view === "wanted" ? wanted : counted);
  };
  const switches = Object.entries(words.views).map(([value, label]) => button(label, () => ((view = value), refresh()), ".chip", { value }));
  const remove = (path, query) => request(path, { method: "DELETE", query }).then(refresh);
  const eraseAll = async () => (await confirmed(words.eraseTitle, words.eraseText, words.erase)) && remove("admin/questions");

  async function counted() {
    const { questions, recording } = await request("admin/questions", { query: { view, limit: LISTED } });
    const row = ({ question, count, status, flags }) =>
      entry([question, status && badge(words.statuses[status], HUES[status])], joined(words.times(count), flags && words.flags(flags)), [
        tryIt(question),
        flags > 0 && button(words.dismiss, action(() => remove("admin/questions/flags", { question })), ".quiet"),
        button(words.erase, action(() => remove("admin/questions", { question })), ".quiet"),
      ]);
    return [!recording && h("p.notice", { "data-hue": "plain" }, words.notRecording), entries(questions, row)];
  }

  const clear = h("div.actions", {}, button(words.eraseAll, action(eraseAll), ".quiet.apart"));
  return { view: h("div.stack", {}, h("div.actions", {}, switches), list, clear), refresh };
}

async function wanted() {
  const { entities, facts } = await request("admin/questions/wanted");
  const gaps = [
    ...entities.map((each) => ({ ...each, status: "unknown_entity" })),
    ...facts.map((each) => ({ ...each, name: words.wantedFact(each.subject, each.predicate), status: "no_data" })),
  ].sort((one, other) => other.count - one.count);
  return entries(gaps, ({ name, status, count, example }) =>
    entry([name, badge(words.statuses[status], HUES[status])], joined(words.times(count), example), tryIt(example)),
  );
}

const entries = (items, row) =>
  items.length ? abridged(items, 50, (some) => h("ul.entries", {}, some.map(row)), shared.rest) : empty(words.noQuestions);

const tryIt = (question) => h("a", { href: questionsHash([question]) }, words.tryIt);
