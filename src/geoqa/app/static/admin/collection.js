// The sources, or the dictionaries: what is loaded, and a way to load more.

import { download, request } from "../api.js";
import { confirmed } from "../dialogs.js";
import { abridged, button, h, labelled, select, table } from "../dom.js";
import { action, load, toast } from "../feedback.js";
import { named, words as shared } from "../words.js";
import { badge, empty, entry, joined } from "./parts.js";
import { uploader } from "./upload.js";
import { words } from "./words.js";

export function collectionTab(kind) {
  const list = h("div");
  const format = kind === "sources" && select(words.formats);
  const refresh = () =>
    load(list, async () => {
      const listings = await request(`admin/${kind}`, { query: { deleted: true } });
      return listings.length ? h("ul.entries", {}, listings.map(row)) : empty(words[kind].empty);
    });

  function row({ name, size, updated, restorable, deleted, bundled }) {
    const path = `admin/${kind}/${encodeURIComponent(name)}`;
    const findings = h("div.below");
    const control = (label, job) => button(label, action(job), ".quiet", { "aria-label": `${label} ${name}` });
    const restore = async () => {
      await request(`${path}/restore`, { method: "POST" });
      toast(words.restored(name));
      await refresh();
    };
    const remove = (verb, purge) =>
      control(words[verb], async () => {
        if (!(await confirmed(words[`${verb}Title`](name), words[`${verb}Text`], words[verb]))) return;
        await request(path, { method: "DELETE", query: { purge } });
        await refresh();
      });
    const actions = deleted
      ? [control(words.restore, restore), remove("purge", true)]
      : [
          restorable && control(words.revert, restore),
          format && control(words.check, () => load(findings, async () => findingsView(await request(`${path}/check`)))),
          control(words.download, () => download(path, format ? { format: format.value } : {}, name)),
          remove("delete", false),
        ];
    const title = [h(deleted ? "s" : "b", {}, name), bundled && badge(words.bundled, "rock"), deleted && badge(words.deleted, "process")];
    const when = new Date(updated).toLocaleString("zh-CN", { dateStyle: "medium", timeStyle: "short" });
    return entry(title, joined(words[kind].size(size), when), actions, findings);
  }

  const heading = h("div.heading", {}, h("h2", {}, words[kind].loaded), format && labelled(words.format, format));
  return { view: h("div.stack", {}, uploader(kind, refresh), h("section", {}, heading, list)), refresh };
}

function findingsView(findings) {
  const cells = ({ kind, subject, detail }) => [named(words.findings, kind), subject, detail];
  const draw = (some) => table(words.findingColumns, some.map(cells));
  return findings.length ? abridged(findings, 10, draw, shared.rest) : h("p.small", {}, words.clean);
}
