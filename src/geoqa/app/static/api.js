// Requests to the service. Paths are relative, so that the page works under a prefix; a token goes only in a header.

import { askForToken } from "./dialogs.js";
import { h } from "./dom.js";
import { keep, recall } from "./storage.js";
import { words } from "./words.js";

const TIMEOUT_MS = 30_000; // not for /admin, where a load may take minutes

class RequestError extends Error {
  constructor(status, detail = "") {
    super(words.failures[status] ?? words.failures.other);
    this.status = status;
    this.detail = detail;
  }
}

/**
 * The reply's JSON, or the whole response if `raw`. On a 401 it asks for the token and tries again, unless `quiet`.
 * Options: method, query, json, files, onUpload(fraction), raw, quiet.
 */
export async function request(path, options = {}) {
  const role = path.startsWith("admin/") ? "admin" : "ask";
  for (;;) {
    const token = tokenFor(role);
    const response = await send(path, options, token, role === "admin" ? 0 : TIMEOUT_MS);
    if (response.status === 401 && !options.quiet) {
      if (token !== tokenFor(role)) continue; // another request has got one meanwhile
      const given = await askForToken(role, Boolean(token));
      keep(`token.${role}`, given);
      if (given) continue;
    }
    const ok = response.status >= 200 && response.status < 300;
    if (ok && options.raw) return response;
    const body = await response.response?.text().then(JSON.parse).catch(() => null);
    if (ok && (body != null || response.status === 204)) return body;
    throw new RequestError(response.status, typeof body?.detail === "string" ? body.detail : "");
  }
}

const tokenFor = (role) => recall(`token.${role}`) ?? recall("token.admin"); // an admin may ask, too

/** XMLHttpRequest, since fetch cannot report an upload's progress. */
function send(path, { method, query = {}, json, files, onUpload }, token, timeout) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value].flat().map((each) => [key, each]));
  const search = String(new URLSearchParams(pairs));
  const xhr = Object.assign(new XMLHttpRequest(), { responseType: "blob", timeout });
  xhr.open(method ?? (json || files ? "POST" : "GET"), search ? `${path}?${search}` : path);
  if (token) xhr.setRequestHeader("Authorization", `Bearer ${token}`);
  if (json) xhr.setRequestHeader("Content-Type", "application/json");
  if (onUpload) xhr.upload.onprogress = ({ loaded, total }) => onUpload(loaded / total);
  const form = files && new FormData();
  for (const file of files ?? []) form.append("file", file);
  return new Promise((resolve) => {
    xhr.onloadend = () => resolve(xhr);
    xhr.send(form ?? (json && JSON.stringify(json)));
  });
}

/** A plain link could not carry the token. */
export async function download(path, query, fallbackName) {
  const xhr = await request(path, { query, raw: true });
  const named = /filename\*=UTF-8''([^;]+)/i.exec(xhr.getResponseHeader("Content-Disposition") ?? "");
  const href = URL.createObjectURL(xhr.response);
  h("a", { href, download: named ? decodeURIComponent(named[1]) : fallbackName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
