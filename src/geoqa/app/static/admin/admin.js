// The admin view: the token, then one of its tabs.

import { request } from "../api.js";
import { button, byId, h, icon } from "../dom.js";
import { load } from "../feedback.js";
import { keep, recall } from "../storage.js";
import { collectionTab } from "./collection.js";
import { labelsTab } from "./labels.js";
import { questionsTab } from "./questions.js";
import { reviewTab } from "./review.js";
import { words } from "./words.js";

const TABS = {
  sources: () => collectionTab("sources"),
  dictionaries: () => collectionTab("dictionaries"),
  review: reviewTab,
  questions: questionsTab,
  labels: labelsTab,
};
const opened = new Map(); // kept, so that a load or a half-made review outlives a look at another tab

export async function adminView(wanted) {
  const tab = Object.hasOwn(TABS, wanted) ? wanted : "sources";
  try {
    if (!recall("token.admin") || !opened.size) await request("admin/progress");
  } catch (error) {
    if (error.status === 401) return locked(tab);
    throw error;
  }
  if (!opened.has(tab)) opened.set(tab, TABS[tab]());
  const { view, refresh } = opened.get(tab);
  refresh();
  const link = (name) => h("a", { href: `#admin/${name}`, "aria-current": name === tab && "page" }, words.tabs[name]);
  const signOut = () => {
    keep("token.admin", null);
    opened.clear();
    load(byId("admin"), async () => locked(tab));
  };
  const extras = [h("a", { href: "docs" }, words.apiDocs), button(words.signOut, signOut, ".quiet")];
  return [
    h("div.heading", {}, h("h1", {}, words.title), h("div.actions.apart", {}, extras)),
    h("nav.tabs", { "aria-label": words.title }, Object.keys(TABS).map(link)),
    view,
  ];
}

function locked(tab) {
  const unlock = button(words.unlock, () => load(byId("admin"), () => adminView(tab)), ".primary");
  return h("div.empty.locked", {}, icon("lock"), h("p", {}, words.locked), unlock);
}
