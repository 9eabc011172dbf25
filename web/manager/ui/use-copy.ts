import { useEffect } from "preact/hooks";
import { showToast, useClipboard } from "../../kit/index.ts";

/** The kit's clipboard, with a toast when the browser refuses. */
export function useCopy() {
  const { write, copied, error } = useClipboard();
  useEffect(() => void (error && showToast(error, "danger")), [error]);
  return { write, copied };
}
