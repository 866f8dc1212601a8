// From text to facts: extraction, and the queue of candidates that wait for a decision.

import { request } from "../api.js";
import { button, fill, h, labelled } from "../dom.js";
import { action, failure, load, toast, waiting } from "../feedback.js";
import { candidateRow } from "./candidate.js";
import { dropZone, empty } from "./parts.js";
import { words } from "./words.js";

const PAGE = 30;

export function reviewTab() {
  const queue = h("section");
  const source = h("input", { value: words.defaultSource, required: true, list: "source-names" });
  const sourceNames = h("datalist", { id: "source-names" });
  const edits = new Map(); // by id, so that deciding on some rows loses no edit of the others
  let offset = 0;

  const refresh = () =>
    load(queue, async () => {
      const page = () => request("admin/review", { query: { limit: PAGE, offset } });
      let [found, sources] = await Promise.all([page(), request("admin/sources")]);
      if (offset && offset >= found.total) {
        offset = Math.max(0, Math.ceil(found.total / PAGE) - 1) * PAGE;
        found = await page();
      }
      fill(sourceNames, sources.filter(({ bundled }) => !bundled).map(({ name }) => h("option", { value: name })));
      return found.total ? queueView(found) : empty(words.noCandidates);
    });

  function queueView({ total, candidates }) {
    const rows = candidates.map((candidate) => candidateRow(candidate, edits));
    const ticked = () => rows.filter(({ box }) => box.checked);
    const all = h("input", { type: "checkbox", oninput: () => rows.forEach(({ box }) => (box.checked = all.checked)) });
    const accept = button("", action(acceptTicked), ".primary");
    const reject = button("", action(rejectTicked));

    async function acceptTicked() {
      if (!source.reportValidity() || !ticked().every((row) => row.valid())) return;
      const json = { source: source.value.trim(), candidates: ticked().map((row) => row.choice()) };
      const { added } = await request("admin/review/accept", { json }).finally(refresh);
      toast(words.accepted(added, json.source));
    }

    async function rejectTicked() {
      const { rejected } = await request("admin/review/reject", { json: { ids: ticked().map((row) => row.choice().id) } });
      toast(words.rejected(rejected));
      await refresh();
    }

    function recount() {
      const { length } = ticked();
      accept.textContent = words.accept(length);
      reject.textContent = words.reject(length);
      accept.disabled = reject.disabled = !length;
      all.checked = length === rows.length;
    }

    const turn = (label, to) => to >= 0 && to < total && button(label, () => ((offset = to), refresh().then(() => queue.scrollIntoView())));
    recount();
    return h(
      "div",
      { oninput: recount },
      h("div.heading", {}, h("h2", {}, words.waiting(total)), h("label.labelled", {}, all, h("span", {}, words.all))),
      h("ul.entries.candidates", {}, rows.map(({ view }) => view)),
      h("div.actions", {}, turn(words.previous, offset - PAGE), turn(words.next, offset + PAGE)),
      h("div.decide", {}, labelled(words.into, source), sourceNames, h("div.actions.apart", {}, reject, accept)),
    );
  }

  return { view: h("div.stack", {}, extractor(refresh), queue), refresh };
}

function extractor(onQueued) {
  const text = h("textarea", { rows: 4, required: true, placeholder: words.textSample });
  const [subject, origin] = [h("input"), h("input")];
  const outcome = h("div", { "aria-live": "polite" });
  const given = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value.trim()));

  async function extract(path, options) {
    fill(outcome, waiting());
    try {
      const { candidates } = await request(path, options);
      fill(outcome, h("p.notice", { "data-hue": candidates.length ? "rock" : "plain" }, words.extracted(candidates.length)));
      await onQueued();
    } catch (error) {
      fill(outcome, failure(error));
    }
  }

  const fromText = () => extract("admin/review", { json: { text: text.value, ...given({ subject: subject.value, document: origin.value }) } });
  const fromFiles = (files) => extract("admin/review/files", { files, query: given({ subject: subject.value }) });
  const fields = h("div.fields", {}, labelled(words.subject, subject), labelled(words.document, origin), h("button.primary", {}, words.extract));
  return [
    h("form.card.stack", { onsubmit: action(fromText) }, labelled(words.text, text), fields),
    dropZone(words.dropDocuments, words.documentFormats, fromFiles),
    outcome,
  ];
}
