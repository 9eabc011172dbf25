import type { AnchorHTMLAttributes } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { Observable, useObservable } from "./observable.ts";

export const address = new Observable(new URL(location.href));

addEventListener("popstate", () => address.set(new URL(location.href)));

export function navigate(to: string, { replace = false } = {}): void {
  const repeats = new URL(to, location.href).href === location.href;
  history[replace || repeats ? "replaceState" : "pushState"](null, "", to);
  address.set(new URL(location.href));
}

/** The path's segments, unescaped. */
export function segmentsOf(url: URL): string[] {
  // Unlike decodeURIComponent, this takes any bytes.
  const unescape = (segment: string) =>
    new URLSearchParams(`=${segment.replace(/[+&]/g, encodeURIComponent)}`).get("")!;
  return url.pathname.split("/").filter(Boolean).map(unescape);
}

/** State that lives in the address, so that a reload or a shared link keeps it. */
export function useQueryParameter(name: string, initial = ""): [string, (value: string) => void] {
  const value = useObservable(address, (url) => url.searchParams.get(name));
  function change(next: string) {
    const url = new URL(location.href);
    if (next === initial) url.searchParams.delete(name);
    else url.searchParams.set(name, next);
    navigate(url.href, { replace: true });
  }
  return [value ?? initial, change];
}

/** A query parameter that is one of `choices`, and the first of them by default. */
export function useQueryChoice<Choice extends string>(name: string, choices: readonly Choice[]) {
  const [named, choose] = useQueryParameter(name, choices[0]);
  return [choices.find((choice) => choice === named) ?? choices[0]!, choose] as const;
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · nekohost`), [title]);
}

/** A ref for a list of links that scrolls: it keeps the link to `current` in sight. */
export function useCurrentInSight<List extends Element>(current: string) {
  const list = useRef<List>(null);
  useLayoutEffect(() => {
    list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [current]);
  return list;
}

type LinkProps = Omit<AnchorHTMLAttributes<HTMLAnchorElement>, "role"> & { href: string };

/** A link to another view of the manager. */
export function Link(props: LinkProps) {
  function follow(event: MouseEvent) {
    if (event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.href);
  }
  return <a {...props} onClick={follow} />;
}
