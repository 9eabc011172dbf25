import { type ComponentChildren, isValidElement } from "preact";

export type Tone = "primary" | "success" | "warning" | "danger" | "info" | "default";

/** A CSS length; a number means pixels. */
export type Size = number | string;

/** Data whose shape only the plugin knows. */
// deno-lint-ignore no-explicit-any
export type Loose = any;

export interface BaseProps {
  className?: string;
  children?: ComponentChildren;
}

export function classes(...names: (string | false | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

export function px(size: Size | undefined): string | undefined {
  return typeof size === "number" ? `${size}px` : size;
}

/** Any value as something that can be rendered: elements as they are, other objects as JSON. */
export function display(value: unknown): ComponentChildren {
  if (value == null || isValidElement(value)) return value;
  if (Array.isArray(value) && value.some(isValidElement)) return value;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function messageOf(error: unknown): string {
  return String((error as Error | undefined)?.message ?? error);
}

const INERT_DATA =
  /^data:(image\/(png|jpe?g|gif|webp)|(audio|video)\/[\w.+-]+|application\/(json|zip|octet-stream));base64,/i;

/** The URL, unless following or loading it could run a script. */
export function safeUrl(url: unknown): string | undefined {
  if (typeof url !== "string" || !url) return undefined;
  const scheme = URL.parse(url, document.baseURI)?.protocol ?? "";
  return /^(https?|mailto|blob):$/.test(scheme) || INERT_DATA.test(url) ? url : undefined;
}

const URL_FIELDS = ["src", "url", "dataUrl", "data_url", "imageUrl", "preview_data_url", "href"];

/** Where a URL, an upload or an artifact has its content. */
export function mediaUrl(source: Loose): string | undefined {
  return typeof source === "string"
    ? source
    : URL_FIELDS.map((field) => source?.[field]).find(Boolean);
}

export function readDataUrl(file: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
