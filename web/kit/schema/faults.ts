import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Messages by dotted path, as the host reports them too. `""` is the whole form. */
export type Faults = Record<string, string>;

export function pathTo(parent: string, step: string | number): string {
  return parent ? `${parent}.${step}` : String(step);
}

export function isWithin(path: string, outer: string): boolean {
  return !outer || `${path}.`.startsWith(`${outer}.`);
}

/** A form's faults. Showing some brings the first into sight, inside the element given `ref`. */
export function useFaults() {
  const [faults, setFaults] = useState<Faults>({});
  const [shown, setShown] = useState(0);
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const message = ref.current?.querySelector(".neko-field-error");
    message?.parentElement?.querySelector<HTMLElement>("[aria-invalid]")
      ?.focus({ preventScroll: true });
    message?.scrollIntoView({ block: "center" });
  }, [shown]);
  return {
    ref,
    faults,
    show(found: Faults) {
      setFaults(found);
      setShown((count) => count + 1);
    },
    /** Drops the faults of the field that was edited, and those of the groups around it. */
    clearAt(edited: string) {
      const isStale = (path: string) => isWithin(path, edited) || isWithin(edited, path);
      setFaults((all) => Object.fromEntries(Object.entries(all).filter(([at]) => !isStale(at))));
    },
  };
}
