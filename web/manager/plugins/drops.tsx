/** Packages that are dropped anywhere on the page, or chosen in a file dialog. */

import { useEffect, useState } from "preact/hooks";
import { words } from "../../kit/words.ts";
import { Observable, useObservable } from "../core/observable.ts";
import { InstallDialog } from "./install.tsx";

const t = words({
  drop: ["Drop a package to install it", "ドロップしてインストール", "松开以安装插件包"],
});

/** Packages wait here for their turn in the dialog. */
const offered = new Observable<File[]>([]);

function offer(files: Iterable<File>) {
  offered.set([...offered.value, ...files]);
}

export function choosePackage(): void {
  const input = document.createElement("input");
  Object.assign(input, { type: "file", accept: ".neko-plugin,.neko-bundle,.zip", multiple: true });
  input.onchange = () => offer(input.files!);
  input.click();
}

/** Whether files are being dragged over the page. A view that takes drops itself comes first. */
function useDrops(): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    function claim(event: DragEvent): boolean {
      const isOurs = !event.defaultPrevented && !!event.dataTransfer?.types.includes("Files");
      if (isOurs) event.preventDefault();
      return isOurs;
    }
    addEventListener("dragover", (event) => setDragging(claim(event)), { signal });
    addEventListener("dragleave", (event) => event.relatedTarget || setDragging(false), { signal });
    addEventListener("drop", (event) => {
      setDragging(false);
      if (claim(event)) offer(event.dataTransfer!.files);
    }, { signal });
    return () => listening.abort();
  }, []);
  return dragging;
}

export function Installer() {
  const [file, ...waiting] = useObservable(offered);
  return (
    <>
      {useDrops() && <div class="drop-hint">{t("drop")}</div>}
      {file && <InstallDialog key={file} file={file} onClose={() => offered.set(waiting)} />}
    </>
  );
}
