import { showToast } from "./toast.ts";
import { word } from "./words.ts";

/** A browser gives a page no clipboard without TLS, except on its own machine. */
function clipboard(): Promise<Clipboard> {
  return navigator.clipboard
    ? Promise.resolve(navigator.clipboard)
    : Promise.reject(new Error(word("noClipboard")));
}

export const writeClipboard = (text: string) => clipboard().then((it) => it.writeText(text));
export const readClipboard = () => clipboard().then((it) => it.readText());

/** A browser cannot open a path on the host's disk, so the user gets it to paste. */
export function offerPath(path: string): void {
  writeClipboard(path).then(
    () => showToast(`${word("pathCopied")}: ${path}`, "success"),
    () => showToast(path, { timeout: 0 }),
  );
}
