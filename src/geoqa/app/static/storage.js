// What this tab remembers until it is closed. Where the browser refuses storage, it lasts until a reload.

const PREFIX = `geoqa.1:${location.pathname}:`; // the format's version; services may share a host under two prefixes
const memory = new Map();

export function recall(key) {
  try {
    return memory.has(key) ? memory.get(key) : JSON.parse(sessionStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  memory.set(key, value);
  try {
    sessionStorage.removeItem(PREFIX + key);
    if (value != null) sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // Full or forbidden: `memory` has it.
  }
}
