/** Packages that are dropped anywhere on the page, chosen in a file dialog, or offered by a view. */

import { useEffect, useState } from "preact/hooks";
import { words } from "../../kit/words.ts";
import { Observable, useObservable } from "../core/observable.ts";
import type { Offer } from "./install-steps.ts";
import { InstallDialog } from "./install.tsx";

const t = words({
  drop: ["Drop a package to install it", "ドロップしてインストール", "松开以安装插件包"],
});

/** Packages wait here for their turn in the dialog. */
const offered = new Observable<Offer[]>([]);

export function offer(...packages: Offer[]): void {
  offered.set([...offered.value, ...packages]);
}

export function choosePackage(): void {
  const input = document.createElement("input");
  Object.assign(input, { type: "file", accept: ".neko-plugin,.neko-bundle,.zip", multiple: true });
  input.onchange = () => offer(...input.files!);
  input.click();
}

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

export function Installer() {
  const [first, ...waiting] = useObservable(offered);
  return (
    <>
      {useDrops((files) => offer(...files)) && <div class="drop-hint">{t("drop")}</div>}
      {first && <InstallDialog key={first} offer={first} onClose={() => offered.set(waiting)} />}
    </>
  );
}
