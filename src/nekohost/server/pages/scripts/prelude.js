// Runs first in each static page, and adds the plugin's key to the page's calls of the host.
(() => {
  const STORED_AS = "nekohost.key";
  const HEADER = "X-Nekohost-Key";
  const { main, keyId, media } = document.currentScript.dataset;
  document.currentScript.remove();
  const { origin } = location;
  const isSandboxed = origin === main;

  /** What the manager has put in the frame's name or, for a tab, in the address. */
  function handedOver() {
    const text = window === top ? location.hash.slice(1) : window.name;
    const given = new URLSearchParams(text.startsWith("nekohost_key=") ? text : "");
    if (window === top && given.size) {
      history.replaceState(null, "", location.href.split("#")[0] + (given.get("hash") ?? ""));
    }
    return given;
  }

  const given = isSandboxed ? handedOver() : new URLSearchParams();
  const key = isSandboxed ? given.get("nekohost_key") : localStorage.getItem(STORED_AS);
  if (!key?.startsWith(keyId)) {
    if (key && isSandboxed) window.name = ""; // A link has led here from another plugin's page.
    if (window !== top) return; // The manager hands the key over before it frames a page.
    stop();
    return location.replace(`${main}/open-page#${location.href.slice(origin.length)}`);
  }
  // The page may have cleared its storage.
  addEventListener("pagehide", () => {
    if (isSandboxed || localStorage.getItem(STORED_AS) !== null) return;
    localStorage.setItem(STORED_AS, key);
  });

  const hostOrigins = [origin, main, main.replace("127.0.0.1", "localhost"), media];

  /** The address on this origin, if `address` is one of the host's that needs the key. */
  function guarded(address) {
    const url = URL.parse(address, document.baseURI);
    if (!hostOrigins.includes(url?.origin) || url.protocol === "blob:") return undefined;
    if (/^\/(assets|plugin\/[^/]+\/(ui|ui-api\/i18n))\//.test(url.pathname)) return undefined;
    if (given.has("locale") && url.pathname.endsWith("/ui-api/locale")) {
      url.searchParams.set("locale", given.get("locale")); // No cookie tells the host.
    }
    return new URL(origin + url.pathname + url.search);
  }

  function withKey(address) {
    const url = guarded(address);
    url?.searchParams.set("nekohost_key", key);
    return url?.href ?? address;
  }

  const { fetch: plainFetch, EventSource: PlainEventSource } = window;
  const reach = isSandboxed ? { mode: "cors", credentials: "omit" } : { mode: "same-origin" };
  window.fetch = async (input, options) => {
    const isRequest = input instanceof Request;
    const url = guarded(isRequest ? input.url : input);
    if (!url) {
      const isOwn = URL.parse(isRequest ? input.url : input, document.baseURI)?.origin === origin;
      return plainFetch(input, isSandboxed && isOwn ? { ...options, ...reach } : options);
    }
    const request = new Request(isRequest ? input : url, options);
    const headers = new Headers(request.headers);
    headers.set(HEADER, key);
    return plainFetch(request, { headers, ...reach });
  };

  const { open: plainOpen } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    const url = guarded(address);
    plainOpen.call(this, method, url ?? address, ...rest);
    if (url) this.setRequestHeader(HEADER, key);
  };

  window.EventSource = class EventSource extends PlainEventSource {
    constructor(address, options) {
      super(withKey(address), guarded(address) ? {} : options);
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
  if (window.name !== "nekohost-offline" && !given.has("offline")) return;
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
