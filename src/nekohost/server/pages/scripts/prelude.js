// Runs first in each static page, and adds the plugin's key to the page's calls of the host.
(() => {
  const STORED_AS = "nekohost.key";
  const HEADER = "X-Nekohost-Key";
  const { main, keyId } = document.currentScript.dataset;
  document.currentScript.remove();

  const key = localStorage.getItem(STORED_AS);
  if (!key?.startsWith(keyId)) {
    if (window !== top) return; // The manager hands the key over before it frames a page.
    stop();
    return location.replace(`${main}/open-page#${location.href.slice(origin.length)}`);
  }
  // The page may have cleared its storage.
  addEventListener("pagehide", () => {
    if (localStorage.getItem(STORED_AS) === null) localStorage.setItem(STORED_AS, key);
  });

  const hostOrigins = [origin, main, main.replace("127.0.0.1", "localhost")];

  /** The address on this origin, if `address` is one of the host's that needs the key. */
  function guarded(address) {
    const url = URL.parse(address, document.baseURI);
    if (!hostOrigins.includes(url?.origin) || url.protocol === "blob:") return undefined;
    if (/^\/(assets|plugin\/[^/]+\/(ui|ui-api\/i18n))\//.test(url.pathname)) return undefined;
    return new URL(origin + url.pathname + url.search);
  }

  function withKey(address) {
    const url = guarded(address);
    url?.searchParams.set("nekohost_key", key);
    return url?.href ?? address;
  }

  const { fetch: plainFetch, EventSource: PlainEventSource } = window;
  window.fetch = async (input, options) => {
    const isRequest = input instanceof Request;
    const url = guarded(isRequest ? input.url : input);
    if (!url) return plainFetch(input, options);
    const request = new Request(isRequest ? input : url, options);
    const headers = new Headers(request.headers);
    headers.set(HEADER, key);
    return plainFetch(request, { headers, mode: "same-origin" });
  };

  const { open: plainOpen } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    const url = guarded(address);
    plainOpen.call(this, method, url ?? address, ...rest);
    if (url) this.setRequestHeader(HEADER, key);
  };

  window.EventSource = class EventSource extends PlainEventSource {
    constructor(address, options) {
      super(withKey(address), options);
    }
  };

  const plainBeacon = navigator.sendBeacon.bind(navigator);
  navigator.sendBeacon = (address, body) => {
    if (!guarded(address)) return plainBeacon(address, body);
    fetch(address, { method: "POST", body, keepalive: true });
    return true;
  };

  // An image cannot send a header, so one from `ctx.images.upload` gets the key on a second try.
  addEventListener("error", (event) => {
    const url = event.target instanceof HTMLImageElement && guarded(event.target.src);
    if (!url || !url.pathname.startsWith("/media/") || url.search) return;
    event.stopImmediatePropagation();
    event.target.src = withKey(url);
  }, true);

  // Without the right to the network, the frame may open no tab. The manager asks the user.
  if (window.name !== "nekohost-offline") return;
  window.open = (address) => {
    const payload = { url: new URL(address, document.baseURI).href };
    parent.postMessage({ type: "neko-hosted-surface-open-external", payload }, main);
    return null;
  };
  addEventListener("click", (event) => {
    const link = event.target.closest?.("a[href][target=_blank]:not([download])");
    if (!link || event.defaultPrevented) return;
    event.preventDefault();
    window.open(link.href);
  });
})();
