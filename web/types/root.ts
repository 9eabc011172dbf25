/** What `plugin-ui.d.ts` is generated from: the panel's module, and the types of its JSX. */

import type { ComponentChildren, JSX as PreactJSX, Key, Ref } from "preact";
import type { Loose } from "../kit/common.ts";

export * from "../kit/panel/index.ts";

declare global {
  namespace JSX {
    type Element = PreactJSX.Element;
    type ElementType = string | ((props: Loose) => ComponentChildren);
    type IntrinsicElements = PreactJSX.IntrinsicElements;
    interface IntrinsicAttributes {
      key?: Key;
      ref?: Ref<Loose>;
    }
    interface ElementChildrenAttribute {
      children: unknown;
    }
  }
}
