/** Where a panel's JSX differs from Preact's. The rendering itself is all Preact's. */

import {
  cloneElement,
  type ComponentChildren,
  createElement,
  Fragment,
  isValidElement,
  render as mount,
  type VNode,
} from "preact";
import { useContext } from "preact/hooks";
import { type Loose, safeUrl } from "../common.ts";
import { InlineError, InsideBoundary } from "../errors.tsx";

type Props = Record<string, Loose>;
type Component = (props: Loose) => Loose;

const MARKUP_PROPS = /^(dangerouslySetInnerHTML|innerHTML|outerHTML|srcdoc)$/i;

function setRef(ref: Loose, element: Element | null): void {
  if (typeof ref === "function") ref(element);
  else if (ref) ref.current = element;
}

function joinRefs(first: Loose, second: Loose) {
  if (!first) return second;
  return (element: Element | null) => {
    setRef(first, element);
    setRef(second, element);
  };
}

/** Hands a component's `ref` down until it reaches an element. */
function withRootRef(output: Loose, ref: Loose): Loose {
  if (!isValidElement(output)) return output;
  const { type, props, key } = output as VNode<Props>;
  if (typeof type === "string") {
    return cloneElement(output, { ref: joinRefs(output.ref, ref) });
  }
  const isPlain = type !== Fragment && !("Provider" in type);
  return isPlain ? createElement(guarded(type as Component), { ...props, key, ref }) : output;
}

const guards = new WeakMap<Component, Component>();

/** The component, showing its own failure in its place unless an `ErrorBoundary` is above it. */
function guarded(component: Component): Component {
  function Guarded({ ref, ...props }: Props) {
    const insideBoundary = useContext(InsideBoundary);
    try {
      const output = component(props);
      return ref ? withRootRef(output, ref) : output;
    } catch (error) {
      if (insideBoundary) throw error;
      return <InlineError title={component.name} error={error} details={placeOf(error)} />;
    }
  }
  if (!guards.has(component)) guards.set(component, Guarded).set(Guarded, Guarded);
  return guards.get(component)!;
}

/** Modules of the plugin are given this scheme, so that stack traces can be told from ours. */
export const MODULE_SCHEME = "plugin:///";

/** The files and lines of the plugin's own code that an error passed through. */
export function placeOf(error: unknown): string | undefined {
  const frames = (error as Error | undefined)?.stack?.matchAll(/plugin:\/\/\/(.+?:\d+):\d+/g) ?? [];
  return [...new Set([...frames].map(([, place]) => decodeURI(place!)))].join("\n") || undefined;
}

const writtenValues = new WeakMap<Element, unknown>();

/**
 * A field with no `onInput` tells the panel nothing until the user commits. Preact would put the
 * old value back on each render in between, so write it only when the panel changes it.
 */
function keepTyping({ value, ref, ...props }: Props): Props {
  function write(field: HTMLInputElement | null) {
    if (!field || writtenValues.get(field) === value) return;
    writtenValues.set(field, value);
    field.value = value;
  }
  return { ...props, ref: joinRefs(ref, write) };
}

function elementProps(tag: string, given: Props): Props {
  const props: Props = {};
  for (const [name, value] of Object.entries(given)) {
    if (MARKUP_PROPS.test(name)) continue;
    if (name === "href" || name === "src") {
      if (safeUrl(value)) props[name] = value;
    } else if (name.startsWith("data-") && typeof value === "boolean") {
      props[name] = value ? "" : undefined;
    } else props[name] = value;
  }
  const isField = tag === "input" || tag === "textarea";
  return isField && props.value != null && !props.onInput ? keepTyping(props) : props;
}

function printable(child: unknown): unknown {
  if (Array.isArray(child)) return child.map(printable);
  return child && typeof child === "object" && !isValidElement(child) ? String(child) : child;
}

/** Creates an element. An undefined type, as an unknown import gives, shows just its children. */
export function h(
  type: string | Component | undefined,
  props?: Props | null,
  ...children: unknown[]
): VNode {
  const all = children.length ? { ...props, children: children.map(printable) } : props ?? {};
  if (typeof type === "string") return createElement(type, elementProps(type, all));
  return createElement(!type || type === Fragment ? Fragment : guarded(type), all);
}

export function render(content: ComponentChildren, container: Element): void {
  mount(content, container);
}

/** Adds a DOM node, an element or text to the end of `parent`. */
export function appendChild(parent: Element, child: ComponentChildren | Node): void {
  if (child instanceof Node) return parent.append(child);
  const holder = parent.appendChild(document.createElement("span"));
  holder.style.display = "contents";
  mount(child, holder);
}
