import { useEffect, useState } from "preact/hooks";

/**
 * Takes files that are dropped anywhere on the page, and tells whether some are being dragged.
 *
 * A view that gives `wanted` has the first choice of a drop that includes such a file.
 */
export function useDrops(
  take: (files: FileList) => void,
  wanted?: (file: DataTransferItem) => boolean,
): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: !!wanted };
    function claim(event: DragEvent): boolean {
      const files = [...event.dataTransfer?.items ?? []].filter(({ kind }) => kind === "file");
      const isOurs = !event.defaultPrevented && files.some(wanted ?? Boolean);
      if (isOurs) event.preventDefault();
      return isOurs;
    }
    addEventListener("dragover", (event) => setDragging(claim(event)), options);
    addEventListener("dragleave", (event) => event.relatedTarget || setDragging(false), options);
    addEventListener("drop", (event) => {
      setDragging(false);
      if (claim(event)) take(event.dataTransfer!.files);
    }, options);
    return () => listening.abort();
  }, []);
  return dragging;
}
