import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Faults } from "./settle.ts";

/** A form's faults. Showing some moves the focus to the first, inside the element given `ref`. */
export function useFaults() {
  const [faults, setFaults] = useState<Faults>({});
  const [shown, setShown] = useState(0);
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    ref.current?.querySelector<HTMLElement>("[aria-invalid]")?.focus();
  }, [shown]);
  return {
    ref,
    faults,
    show(found: Faults) {
      setFaults(found);
      setShown((count) => count + 1);
    },
    /** Drops the faults that are no longer among `found`, and adds none while the user types. */
    keepOnly(found: Faults) {
      setFaults(Object.fromEntries(Object.entries(found).filter(([path]) => path in faults)));
    },
  };
}
