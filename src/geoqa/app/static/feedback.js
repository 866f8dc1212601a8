// Saying that something is under way, is done or has failed.

import { button, byId, fill, h, icon } from "./dom.js";
import { words } from "./words.js";

let fading;

export function toast(text) {
  fill(byId("toast"), h("p", {}, text));
  clearTimeout(fading);
  fading = setTimeout(() => fill(byId("toast")), 2500 + 60 * text.length);
}

export const waiting = () => h("p.waiting", { role: "img", "aria-label": words.waiting }, h("i"), h("i"), h("i"));

/** The service's own message is English, and names the cause. */
export function failure(error, retry) {
  if (error.status === undefined) console.error(error);
  return h(
    "div.notice.failed",
    { role: "alert" },
    h("p.verdict", {}, icon("failed"), error.status === undefined ? words.failures.other : error.message),
    error.detail && h("p.detail", { lang: "en" }, error.detail),
    retry && button(words.retry, retry),
  );
}

/** Fills a box with what `make` resolves to, or with its failure. Of overlapping loads, the last begun wins. */
export async function load(box, make) {
  const ticket = (box.ticket = Symbol());
  if (!box.firstChild) fill(box, waiting());
  const content = await make().catch((error) => failure(error, () => load(box, make)));
  if (box.ticket !== ticket) return;
  const focused = box.contains(document.activeElement);
  fill(box, content);
  box.tabIndex = -1;
  if (focused) box.focus({ preventScroll: true });
}

/** A handler that runs once at a time and reports its failure. `disabled` would take the keyboard's focus away. */
export function action(job) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.getAttribute("aria-busy")) return;
    control.setAttribute("aria-busy", "true");
    try {
      await job(control);
    } catch (error) {
      if (error.status === undefined) throw error;
      toast(`${error.message} ${error.detail}`);
    } finally {
      control.removeAttribute("aria-busy");
    }
  };
}
