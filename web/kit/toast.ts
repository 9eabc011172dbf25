import { messageOf, type Tone } from "./common.ts";
import { moveOffControls } from "./free-place.ts";
import { word } from "./words.ts";

export interface ToastOptions {
  tone?: Tone | "error";
  /** In milliseconds; 0 keeps the toast until it is dismissed. */
  timeout?: number;
}

/** The page may scroll or change under a toast. */
const PLACE_EVERY_MS = 250;

let container: HTMLElement | undefined;
let placing: ReturnType<typeof setTimeout> | undefined;

function keepOffControls() {
  clearTimeout(placing);
  if (!container?.childElementCount) return;
  moveOffControls(container);
  placing = setTimeout(keepOffControls, PLACE_EVERY_MS);
}

/** The toasts' container, raised above any dialog that is open. */
function raisedContainer(): HTMLElement {
  if (!container) {
    container = document.body.appendChild(document.createElement("div"));
    container.className = "neko-toasts";
    container.popover = "manual";
  }
  container.togglePopover(false);
  container.togglePopover(true);
  return container;
}

/** Shows a passing notice, and returns a function that dismisses it. */
export function showToast(message: unknown, options?: ToastOptions["tone"] | ToastOptions) {
  const { tone = "info", timeout = 3000 }: ToastOptions = typeof options === "string"
    ? { tone: options }
    : options ?? {};
  const toast = document.createElement("div");
  const dismiss = () => toast.remove();
  toast.className = "neko-toast";
  toast.dataset.tone = tone === "error" ? "danger" : tone;
  toast.role = toast.dataset.tone === "danger" ? "alert" : "status";
  toast.textContent = messageOf(message);
  toast.onclick = dismiss;
  const toasts = raisedContainer();
  // A failure that repeats takes the place of its earlier notice.
  [...toasts.children].find((earlier) => earlier.isEqualNode(toast))?.remove();
  toasts.append(toast);
  keepOffControls();
  if (timeout > 0) setTimeout(dismiss, timeout);
  return dismiss;
}

export interface ToastStages<Value> {
  loading?: string;
  success?: string | ((value: Value) => string);
  error?: string | ((error: unknown) => string);
}

async function followPromise<Value>(
  work: Promise<Value>,
  { loading, success = word("done"), error }: ToastStages<Value> = {},
): Promise<Value> {
  const dismiss = showToast(loading ?? word("loading"), { timeout: 0 });
  try {
    const value = await work;
    showToast(typeof success === "function" ? success(value) : success, "success");
    return value;
  } catch (cause) {
    showToast(typeof error === "function" ? error(cause) : error ?? cause, "danger");
    throw cause;
  } finally {
    dismiss();
  }
}

const TOAST = {
  show: showToast,
  info: (message: unknown, options?: ToastOptions) =>
    showToast(message, { ...options, tone: "info" }),
  success: (message: unknown, options?: ToastOptions) =>
    showToast(message, { ...options, tone: "success" }),
  warning: (message: unknown, options?: ToastOptions) =>
    showToast(message, { ...options, tone: "warning" }),
  error: (message: unknown, options?: ToastOptions) =>
    showToast(message, { timeout: 6000, ...options, tone: "danger" }),
  promise: followPromise,
};

export function useToast(): typeof TOAST {
  return TOAST;
}
