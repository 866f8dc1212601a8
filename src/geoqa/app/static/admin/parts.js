// Pieces that the admin tabs share.

import { button, h, icon } from "../dom.js";
import { words } from "./words.js";

export const empty = (text) => h("p.empty", {}, text);

export const badge = (text, hue) => h("span.badge", { "data-hue": hue }, text);

/** One entry of a list: a title, small print, and buttons. */
export const entry = (title, details, actions, below) =>
  h("li", {}, h("div.what", {}, h("p", {}, title), h("p.small", {}, details)), h("div.actions", {}, actions), below);

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function dropZone(title, formats, onFiles) {
  const take = (files) => files.length && onFiles([...files]);
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.onchange = () => {
    take(input.files);
    input.value = ""; // or the same file, once mended, could not be chosen again
  };
  const dragging = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  const zone = h(
    "div.drop",
    { ondragover: dragging, ondragleave: dragging, ondrop: dragging },
    icon("upload"),
    h("div.what", {}, h("p", {}, title), h("p.small", {}, formats)),
    button(words.choose, () => input.click()),
    input,
  );
  return zone;
}

// A file dropped beside a zone would replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
