// Shows the view that the address names: `#admin/TAB`, a shared `#q=...`, or the conversation.

import { openConversation } from "./ask/conversation.js";
import { sharedQuestions } from "./ask/share.js";
import { byId } from "./dom.js";
import { load } from "./feedback.js";

function route() {
  const [view, tab] = location.hash.slice(1).split("/");
  const admin = view === "admin";
  for (const [name, shown] of [["ask", !admin], ["admin", admin]]) {
    byId(name).hidden = !shown;
    byId(`to-${name}`).setAttribute("aria-current", shown ? "page" : "false");
  }
  document.body.dataset.view = admin ? "admin" : "ask";
  if (admin) {
    load(byId("admin"), async () => (await import("./admin/admin.js")).adminView(tab));
    return;
  }
  const questions = sharedQuestions(location.hash);
  if (questions.length) history.replaceState(null, "", "#"); // or a reload would ask them again
  openConversation(questions);
}

addEventListener("hashchange", route);
route();
