/** What every hosted frame does, whatever it shows. */

import { onHostMessage, tellHost } from "../surface/host-link.ts";
import type { LoadMessage } from "../surface/protocol.ts";

/** The sandbox allows no pop-ups, and a link followed in place would replace the page. */
function openLinksOutside(event: MouseEvent): void {
  const link = (event.target as Element).closest?.("a[href]:not([download])");
  const url = link?.getAttribute("href");
  if (!url || url.startsWith("#") || event.defaultPrevented) return;
  event.preventDefault();
  tellHost({ type: "neko-hosted-surface-open-external", payload: { url } });
}

/** Asks the embedding page what to show, and hands the answer to `show`. */
export function startFrame(show: (content: LoadMessage, root: HTMLElement) => void): void {
  // Outside a sandbox this document has the manager's origin, which no plugin's code may get.
  if (window.origin !== "null") throw new Error("This page only works in a sandboxed frame");

  const html = document.documentElement;
  onHostMessage((message) => {
    if (message.type === "neko-hosted-surface-environment") {
      html.dataset.theme = message.theme;
      html.toggleAttribute("data-stopped", !message.running);
    } else if (message.type === "neko-hosted-surface-load") {
      html.lang = message.locale;
      if (message.title) document.title = message.title;
      show(message, document.getElementById("root")!);
    }
  });
  addEventListener("click", openLinksOutside);
  tellHost({ type: "neko-hosted-surface-ready" });
}
