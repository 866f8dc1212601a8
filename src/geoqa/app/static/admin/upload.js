// Loading files: a dry run and its report first, and the real load only with the very settings that were shown.

import { request } from "../api.js";
import { button, fill, h, labelled, select } from "../dom.js";
import { failure } from "../feedback.js";
import { words as shared } from "../words.js";
import { dropZone } from "./parts.js";
import { reportView } from "./report.js";
import { words } from "./words.js";

const POLL_MS = 500;
const NAME_CHARS = 100;

export function uploader(kind, onLoaded) {
  const stage = h("div", { tabindex: -1 });
  const zone = dropZone(words[kind].drop, words[kind].formats, begin);

  function end(...message) {
    zone.hidden = false;
    fill(stage, message).focus();
  }

  function begin(files) {
    const value = [...files[0].name.replace(/(.)\.\w+$/, "$1")].slice(0, NAME_CHARS).join("");
    const name = h("input", { value, required: true, pattern: "[^\\/]*[^\\/. ][^\\/]*", title: words.badName });
    const options = optionFields(kind);
    const more = h("details", {}, h("summary", {}, words.options), h("div.fields", {}, options.fields));
    const result = h("div", { "aria-live": "polite" });
    const submit = h("button.primary");
    const cancel = button(shared.cancel, () => end());
    const title = h("h2", {}, files.map((file) => file.name).join("、"));
    const fieldset = h("fieldset.stack", {}, labelled(words.name, name), result, more, h("div.decide", {}, submit, cancel));
    let previewed = false;

    function unconfirmed() {
      previewed = false;
      submit.textContent = words.preview;
    }

    async function run(event) {
      event?.preventDefault();
      const dry = !previewed;
      const target = name.value.trim();
      const query = { ...options.query(), dry_run: dry };
      fieldset.disabled = true;
      try {
        const report = await upload(`admin/${kind}/${encodeURIComponent(target)}`, target, query, files, result);
        if (dry) {
          fill(result, reportView(kind, report));
          previewed = true;
          submit.textContent = report.replaced == null ? words.confirm : words.replace;
        } else {
          end(h("p.notice", { "data-hue": "rock", role: "status" }, words.imported(report.name, words[kind].size(report.added))));
          onLoaded();
        }
      } catch (error) {
        fill(result, failure(error));
        if (dry) more.open ||= error.status === 422;
        else onLoaded(); // a lost reply does not mean a lost load
      }
      fieldset.disabled = false;
      if (fieldset.isConnected) stage.focus({ preventScroll: true });
    }

    zone.hidden = true;
    unconfirmed();
    fill(stage, h("form.card.stack", { onsubmit: run, oninput: unconfirmed }, title, fieldset));
    run();
  }

  return h("div.stack", {}, zone, stage);
}

function optionFields(kind) {
  const text = (name) => h("input", { placeholder: words.samples[name] ?? words.inferred });
  const lines = (name) => h("textarea", { rows: 2, placeholder: words.samples[name] });
  const controls = {
    encoding: text(),
    delimiter: text(),
    sheet: text(),
    header: select({ "": words.inferred, ...words.headers }),
    type: text("type"),
    skip_bad_rows: select(words.badRows),
    ...(kind === "sources" && {
      layout: select({ "": words.inferred, ...words.layouts }),
      column: lines("column"),
      predicate: lines("predicate"),
    }),
  };
  const entries = Object.entries(controls);
  return {
    fields: entries.map(([name, control]) => labelled(words.option[name], control)),
    query: () => Object.fromEntries(entries.map(([name, { value }]) => [name, value.split("\n").filter(Boolean)])),
  };
}

/** Shows in `box` how much has been sent, and then what the service says that it is doing. */
async function upload(path, name, query, files, box) {
  const bar = h("progress", { max: 1, value: 0, "aria-label": words.uploading });
  const label = h("p.small", { "aria-live": "off" }, words.uploading);
  fill(box, label, bar);
  let done = false;
  const poll = async () => {
    const { loads } = await request("admin/progress", { quiet: true }).catch(() => ({ loads: [] }));
    const mine = loads.find((each) => each.name === name);
    if (mine) {
      bar.removeAttribute("value");
      label.textContent = words.stages[mine.stage] + (mine.rows ? words.rows(mine.rows) : "");
    }
    if (!done) timer = setTimeout(poll, POLL_MS);
  };
  let timer = setTimeout(poll, POLL_MS);
  try {
    return await request(path, { method: "PUT", query, files, onUpload: (sent) => (bar.value = sent) });
  } finally {
    done = true;
    clearTimeout(timer);
  }
}
