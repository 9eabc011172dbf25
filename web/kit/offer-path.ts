import { showToast } from "./toast.ts";
import { word } from "./words.ts";

/** A browser cannot open a path on the host's disk, so the user gets it to paste. */
export function offerPath(path: string): void {
  navigator.clipboard.writeText(path).then(
    () => showToast(`${word("pathCopied")}: ${path}`, "success"),
    () => showToast(path, { timeout: 0 }),
  );
}
