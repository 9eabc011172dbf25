/**
 * Shows a plugin's card. Its markup is a stranger's, so three things hold it: this frame has no
 * origin, the markup is sanitized, and a policy forbids every further script and request.
 */

import DOMPurify from "dompurify";
import type { FromCard, ToCard } from "../surface/card-protocol.ts";
import { addPolicy } from "./add-policy.ts";
import "./card.css";

const BUTTON = "[data-neko-action]";
const UPLOAD = /(?:https?:\/\/[\w.:[\]-]+)?\/media\/([\w-]+)/g;

const { head, body, documentElement: root } = document;
const style = head.appendChild(document.createElement("style"));
const imageUrls = new Map<string, string>();
let shown: ToCard | undefined;

function tell(message: FromCard) {
  parent.postMessage(message, location.origin);
}

function lockDown(isOnline: boolean) {
  const places = isOnline ? "data: blob: http: https:" : "data: blob:";
  addPolicy(
    "default-src 'none'",
    "style-src 'unsafe-inline'",
    ...["img", "media", "font"].map((kind) => `${kind}-src ${places}`),
    "base-uri 'none'",
    "form-action 'none'",
  );
}

function keepImages(images: ToCard["images"]) {
  for (const [id, url] of imageUrls) {
    if (Object.hasOwn(images, id)) continue;
    URL.revokeObjectURL(url);
    imageUrls.delete(id);
  }
  for (const [id, image] of Object.entries(images)) {
    if (!imageUrls.has(id)) imageUrls.set(id, URL.createObjectURL(image));
  }
}

function withImages(text: string): string {
  return text.replace(UPLOAD, (address, id) => imageUrls.get(id) ?? address);
}

function sanitized({ html, isOnline }: ToCard): DocumentFragment {
  const content = DOMPurify.sanitize(withImages(html), {
    USE_PROFILES: { html: true, svg: true, svgFilters: true },
    ALLOWED_URI_REGEXP: /^(?:https?:|blob:|[^:]*$)/i,
    FORBID_TAGS: ["form"],
    FORBID_ATTR: ["autofocus", "autoplay"],
    FORCE_BODY: true, // Or a leading <style> would be lost.
    RETURN_DOM_FRAGMENT: true,
  })!;
  for (const link of content.querySelectorAll("a, area")) {
    link.removeAttribute("xlink:href");
    link.setAttribute("target", "_blank");
    link.setAttribute("rel", "noreferrer");
    const isWeb = /^https?:\/\//i.test(link.getAttribute("href") ?? "");
    if (!(isOnline && isWeb)) link.removeAttribute("href");
  }
  for (const button of content.querySelectorAll(`${BUTTON}:not(button, input)`)) {
    button.setAttribute("role", "button");
    button.setAttribute("tabindex", "0");
  }
  return content;
}

function keyOf(element: Element | null): string | undefined {
  return element?.getAttribute("data-neko-action") ?? undefined;
}

function show(card: ToCard) {
  if (!shown) lockDown(card.isOnline);
  root.dataset.theme = card.theme;
  root.lang = card.locale;
  const focused = keyOf(document.activeElement);
  keepImages(card.images);
  if (card.css !== shown?.css) style.textContent = withImages(card.css);
  const isRedrawn = card.html !== shown?.html;
  if (isRedrawn) body.replaceChildren(sanitized(card));
  for (const button of body.querySelectorAll<HTMLElement>(BUTTON)) {
    const key = keyOf(button)!;
    button.ariaDisabled = String(card.disabled === true || card.disabled.includes(key));
    if (isRedrawn && key === focused && document.hasFocus()) button.focus({ preventScroll: true });
  }
  shown = card;
}

// A click needs the same element under the pointer when it goes down and up, so a redraw waits.
let isPointerDown = false;
let waiting: ToCard | undefined;

function release() {
  isPointerDown = false;
  if (waiting) show(waiting);
  waiting = undefined;
}

addEventListener("pointerdown", ({ button }) => isPointerDown = button === 0);
for (const type of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(type, () => setTimeout(release));
}

addEventListener("message", ({ source, origin, data }) => {
  if (source !== parent || origin !== location.origin) return;
  waiting = data;
  if (!isPointerDown) release();
});

addEventListener("click", (event) => {
  const button = (event.target as Element).closest(BUTTON);
  if (!button) return;
  event.preventDefault();
  // By the second click of a double click, the action may be over and another button in its place.
  if (event.detail > 1 || button.ariaDisabled === "true") return;
  tell({ type: "press", key: keyOf(button)!, revision: shown!.revision });
});

addEventListener("keydown", (event) => {
  const target = event.target as Element;
  if (!target.matches(BUTTON) || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  if (!event.repeat) target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
});

new ResizeObserver(() => {
  if (shown) tell({ type: "height", pixels: Math.ceil(root.getBoundingClientRect().height) });
}).observe(root);
tell({ type: "ready" });
