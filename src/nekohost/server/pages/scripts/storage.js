// Runs after prelude.js in a sandboxed page, where the browser's own storage only throws.
(() => {
  const address = `/plugin/${document.currentScript.dataset.plugin}/ui-api/storage`;
  document.currentScript.remove();
  const MAX_BYTES = 5_000_000; // A little under the host's limit.
  const { fetch, XMLHttpRequest } = window;

  /** It blocks, as `localStorage` does, so that a page which then reloads finds what it stored. */
  function ask(method, body) {
    const request = new XMLHttpRequest();
    request.open(method, address, false);
    request.send(body);
    if (request.status !== 200) throw new Error(`localStorage: ${request.responseText}`);
    return JSON.parse(request.responseText);
  }

  const unsaved = new Map();
  function save() {
    const body = JSON.stringify({ items: Object.fromEntries(unsaved) });
    try {
      ask("PATCH", body);
      unsaved.clear();
    } catch (error) { // A page that is closing may not block. Any other tries again later.
      if (error.name !== "NetworkError") throw error;
      fetch(address, { method: "PATCH", body, keepalive: true });
    } finally {
      isDue = false;
    }
  }
  let isDue = false;
  function saveSoon(name, value) {
    unsaved.set(name, value);
    if (!isDue) queueMicrotask(save);
    isDue = true;
  }

  const sizeOf = (name, value) =>
    value == null ? 0 : new Blob([JSON.stringify([name, value])]).size + 4;

  function storage(load, onChange) {
    let loaded, size;
    const items = () => loaded ??= new Map(Object.entries(load()));
    function put(name, value) {
      const old = items().get(name) ?? null;
      if (old === value) return;
      size ??= [...items()].reduce((sum, item) => sum + sizeOf(...item), 0);
      const growth = sizeOf(name, value) - sizeOf(name, old);
      if (growth > 0 && size + growth > MAX_BYTES) {
        throw new DOMException("The storage is full.", "QuotaExceededError");
      }
      size += growth;
      value === null ? items().delete(name) : items().set(name, value);
      onChange?.(name, value);
    }
    const methods = Object.setPrototypeOf({
      get length() {
        return items().size;
      },
      key: (at) => [...items().keys()][at] ?? null,
      getItem: (name) => items().get(String(name)) ?? null,
      setItem: (name, value) => put(String(name), String(value)),
      removeItem: (name) => put(String(name), null),
      clear: () => [...items().keys()].forEach(methods.removeItem),
    }, Storage.prototype);
    // Items are also properties, as in `localStorage.theme = "dark"`.
    return new Proxy(methods, {
      get: (_, name) => name in methods ? methods[name] : items().get(name),
      set: (_, name, value) => (methods.setItem(name, value), true),
      has: (_, name) => name in methods || items().has(name),
      deleteProperty: (_, name) => (methods.removeItem(name), true),
      ownKeys: () => [...items().keys()],
      getOwnPropertyDescriptor: (_, name) =>
        items().has(name)
          ? { value: items().get(name), writable: true, enumerable: true, configurable: true }
          : undefined,
    });
  }

  Object.defineProperties(window, {
    localStorage: { value: storage(() => ask("GET").items, saveSoon) },
    sessionStorage: { value: storage(() => ({})) },
  });
  Object.defineProperty(document, "cookie", { get: () => "", set() {} });
})();
