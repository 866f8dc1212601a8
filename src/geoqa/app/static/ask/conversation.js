// The conversation: sends questions in order, each with the context of the reply before it.

import { request } from "../api.js";
import { button, byId, fill, h } from "../dom.js";
import { failure, load, toast, waiting } from "../feedback.js";
import { keep, recall } from "../storage.js";
import { attachCompletion } from "./completion.js";
import { questionView } from "./question.js";
import { replyView } from "./reply.js";
import { shareLink } from "./share.js";
import { words } from "./words.js";

const QUESTION_CHARS = 200;
const KEPT_TURNS = 30; // across a reload

const input = byId("question");
const thread = byId("thread");
const hasKeyboard = matchMedia("(pointer: fine)"); // on a phone, focus would cover the answer with keys
let turns = []; // {question, reply}; no reply while it is awaited, or if the request failed
let queue = Promise.resolve();

export function openConversation(shared) {
  if (shared.length) restart();
  shared.forEach(ask);
  if (!turns.length) showExamples();
  if (hasKeyboard.matches) input.focus();
}

function ask(question) {
  const turn = { question };
  const view = append(turn);
  const before = turns.slice(0, -1);
  const send = () => {
    fill(view, questionView(turn), waiting());
    view.scrollIntoView();
    queue = queue.then(async () => {
      if (!view.isConnected) return;
      try {
        const context = before.filter((each) => each.reply).pop()?.reply.context ?? null;
        turn.reply = await request("ask", { json: { question, context } }).catch((error) => {
          // A context kept from before an upgrade of the service may no longer be valid.
          if (error.status === 422 && context) return request("ask", { json: { question } });
          throw error;
        });
        show(turn, view);
        byId("spoken").textContent = turn.reply.answer;
        keep("turns", turns.filter((each) => each.reply).slice(-KEPT_TURNS));
      } catch (error) {
        fill(view, questionView(turn), failure(error, send));
      }
      view.scrollIntoView();
    });
    if (hasKeyboard.matches) input.focus({ preventScroll: true });
    else input.blur();
  };
  send();
}

function append(turn) {
  turns.push(turn);
  setFresh(false);
  return thread.appendChild(h("article.turn"));
}

function show(turn, view) {
  const link = () => shareLink(turns.slice(0, turns.indexOf(turn) + 1).filter((each) => each.reply));
  fill(view, questionView(turn), replyView(turn, { ask, edit, link }));
}

/** Puts a question back in the field, with the code points from `start` to `end` selected. */
function edit(question, { start, end } = { start: 0, end: question.length }) {
  input.value = question;
  input.focus();
  input.setSelectionRange(...[start, end].map((offset) => [...question].slice(0, offset).join("").length));
}

function setFresh(fresh) {
  byId("ask").classList.toggle("fresh", fresh);
  byId("restart").hidden = fresh;
}

function restart() {
  turns = [];
  keep("turns", null);
  for (const graph of thread.querySelectorAll(".graph")) graph.dispatchEvent(new Event("discard"));
  fill(thread);
  setFresh(true);
}

function showExamples() {
  load(byId("examples"), async () => {
    const found = await request("examples").catch((error) => {
      if (error.status !== 401) throw error;
    });
    if (!found) return button(words.unlock, showExamples);
    const card = ({ kind, question }) => button([h("small", {}, kind), h("span", {}, question)], () => ask(question));
    return found.examples.length ? h("div.cards", {}, found.examples.map(card)) : h("p.muted", {}, words.noExamples);
  });
}

byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const question = input.value.trim();
  const length = [...question].length;
  if (length > QUESTION_CHARS) toast(words.tooLong(length, QUESTION_CHARS));
  else if (question) {
    input.value = "";
    ask(question);
  }
};

byId("restart").onclick = () => {
  restart();
  openConversation([]);
};

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, textarea, select, dialog") && !byId("ask").hidden) {
    event.preventDefault();
    input.focus();
  }
});

attachCompletion(input, byId("completions"), QUESTION_CHARS);
for (const turn of recall("turns") ?? []) show(turn, append(turn));
thread.lastChild?.scrollIntoView({ behavior: "instant" });
