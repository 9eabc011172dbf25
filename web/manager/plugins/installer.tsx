/** Packages that are dropped anywhere on the page, chosen in a file dialog, or offered by a view. */

import { words } from "../../kit/words.ts";
import { Observable, useObservable } from "../core/observable.ts";
import { useDrops } from "../ui/use-drops.ts";
import type { Offer } from "./install-requests.ts";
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

export function Installer() {
  const [first, ...waiting] = useObservable(offered);
  return (
    <>
      {useDrops((files) => offer(...files)) && <div class="drop-hint">{t("drop")}</div>}
      {first && <InstallDialog key={first} offer={first} onClose={() => offered.set(waiting)} />}
    </>
  );
}
