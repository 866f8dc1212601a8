// What interrupts: the token prompt, a confirmation, the clipboard's fallback.

import { button, h, labelled } from "./dom.js";
import { toast } from "./feedback.js";
import { words } from "./words.js";

/** Resolves to whether it was confirmed. */
function dialog(title, content, confirm, look = ".primary") {
  const actions = [button(words.cancel, () => box.close()), h(`button${look}`, { value: "yes" }, confirm)];
  const form = h("form", { method: "dialog" }, h("h2", {}, title), content, h("div.actions", {}, actions));
  const box = h("dialog", { "aria-label": title }, form);
  document.body.append(box);
  box.showModal();
  return new Promise((resolve) => {
    box.onclose = () => {
      box.remove();
      resolve(box.returnValue === "yes");
    };
  });
}

export const confirmed = (title, text, action) => dialog(title, h("p", {}, text), action, ".danger");

const prompts = {};

/** The token, or null if the user declines. Requests that fail together share one prompt. */
export function askForToken(role, refused) {
  const { title, help } = words.token[role];
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]*[!-~][ -~]*",
    title: words.token.ascii,
    autocomplete: "current-password",
  });
  const content = [
    h("p.muted", {}, help),
    labelled(words.token.label, input),
    refused && h("p.wrong", { role: "alert" }, words.token.wrong),
  ];
  prompts[role] ??= dialog(title, content, words.token.enter).then((yes) => {
    delete prompts[role];
    return yes ? input.value.trim() : null;
  });
  return prompts[role];
}

/** Browsers give no clipboard to a page on plain HTTP, as on a classroom's network. */
export async function copy(text, done) {
  try {
    await navigator.clipboard.writeText(text);
    toast(done);
  } catch {
    const area = h("textarea", { readonly: true, rows: 4, "aria-label": words.copyByHand }, text);
    const closed = dialog(words.copyByHand, area, words.copy);
    area.select();
    area.form.onsubmit = () => {
      area.select();
      if (document.execCommand("copy")) toast(done);
    };
    await closed;
  }
}
