// One reply: the answer or the kind of refusal, its evidence, and what to do next.

import { request } from "../api.js";
import { copy } from "../dialogs.js";
import { button, fill, h, icon } from "../dom.js";
import { action, toast } from "../feedback.js";
import { evidence } from "./evidence.js";
import { words } from "./words.js";

const SURE = 0.6; // an answer of less confidence says so
const LONG_ANSWER = 90;
const LISTED = 4; // a sentence of more clauses is a list

export function replyView({ question, reply }, { ask, edit, link }) {
  const { title, next } = words.statuses[reply.status];
  const { toggles, panels } = evidence(reply, ask);
  const suggestions = reply.suggestions.map((each) => button(each, () => ask(each), ".chip"));
  const choices = reply.status === "ambiguous";
  const share = button([icon("share"), h("span", {}, words.share)], () => copy(link(), words.shared), ".quiet");
  return [
    h(
      "div.reply",
      { "data-status": reply.status },
      title && h("p.verdict", {}, icon(reply.status), title),
      answerView(reply.answer),
      reply.status === "answered" && reply.confidence < SURE && h("p.caveat", {}, words.unsure),
      reply.truncated && h("p.caveat", {}, words.truncated),
      choices && h("div.choices", { role: "group", "aria-label": next }, suggestions),
      h("div.tools", {}, title && nextSteps(question, reply, ask, edit), toggles, h("span.apart", {}, share, flag(question))),
      panels,
    ),
    !choices && suggestions.length > 0 && h("div.next", {}, h("span.muted", {}, next), suggestions),
  ];
}

/** A long answer gets a line for each sentence or item. A closing remark in brackets, as of its source, is small. */
function answerView(answer) {
  const [, body = answer, remark] = /^(.+。)(（[^（）]+）)$/s.exec(answer) ?? [];
  const long = body.length > LONG_ANSWER;
  const items = (sentence) => (sentence.split("；").length > LISTED ? sentence.match(/[^；]*；|[^；]+/g) : sentence);
  const lines = (long ? body.match(/[^。]*。+[）”]*|[^。]+/g).flatMap(items) : [body]).map((line) => h("p", {}, line));
  if (remark) lines[lines.length - 1].append(h("small", {}, remark));
  return h(long ? "div.answer.long" : "div.answer", {}, lines);
}

function nextSteps(question, { status, entities }, ask, edit) {
  const things = entities.filter(({ type }) => type !== "RELA");
  const unknown = status === "unknown_entity" && things.find(({ name }) => name == null);
  const known = status === "no_data" && things.find(({ name }) => name != null);
  if (unknown) return button(words.rename, () => edit(question, unknown), ".step");
  if (known) return button(words.known(known.name), () => ask(words.askKnown(known.name)), ".step");
  return button(words.reword, () => edit(question), ".step");
}

function flag(question) {
  const send = async (control) => {
    if (control.getAttribute("aria-disabled")) return;
    const { flagged } = await request("flag", { json: { question } });
    if (!flagged) return toast(words.unkept);
    fill(control, icon("flag"), h("span", {}, words.flagged)).setAttribute("aria-disabled", "true");
    toast(words.thanks);
  };
  return button([icon("flag"), h("span", {}, words.flag)], action(send), ".quiet");
}
