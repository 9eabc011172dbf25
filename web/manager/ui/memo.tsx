import type { ComponentType } from "preact";
import { useMemo } from "preact/hooks";

/** For the rows of long lists: the component, rendered again only when one of its props changes. */
export function memo<Props extends object>(Component: ComponentType<Props>) {
  return (props: Props) => useMemo(() => <Component {...props} />, Object.values(props));
}
