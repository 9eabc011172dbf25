import { type ComponentChildren, createContext, toChildArray } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Button } from "./button.tsx";
import { type BaseProps, classes, display, type Loose, messageOf } from "./common.ts";
import { Progress } from "./feedback.tsx";
import { useAsync } from "./hooks.ts";
import { CodeBlock } from "./text.tsx";
import { word } from "./words.ts";

export interface InlineErrorProps extends BaseProps {
  title?: ComponentChildren;
  error?: unknown;
  message?: unknown;
  details?: unknown;
}

export function InlineError({ title, error, message, details, ...props }: InlineErrorProps) {
  const cause = error ?? message;
  return (
    <div class={classes("neko-inline-error", props.className)} data-tone="danger" role="alert">
      {title && <strong>{title}</strong>}
      {cause != null && <div>{messageOf(cause)}</div>}
      {details != null && <CodeBlock>{display(details)}</CodeBlock>}
      {props.children}
    </div>
  );
}

export function Retry({ title, error, retry }: InlineErrorProps & { retry: () => void }) {
  return (
    <InlineError title={title ?? word("error")} error={error}>
      <Button tone="default" size="sm" onClick={retry}>{word("retry")}</Button>
    </InlineError>
  );
}

/** What to show in place of failed content: a node, or a function of the error and a retry. */
export type Fallback = ComponentChildren | ((error: Loose, retry: () => void) => ComponentChildren);

function showFailure(
  error: unknown,
  retry: () => void,
  fallback: Fallback,
  title: ComponentChildren,
): ComponentChildren {
  if (typeof fallback === "function") return fallback(error, retry);
  return fallback ?? <Retry title={title} error={error} retry={retry} />;
}

/** True below an `ErrorBoundary`. */
export const InsideBoundary = /* @__PURE__ */ createContext(false);

export function ErrorBoundary(
  { title, fallback, children }: BaseProps & { title?: ComponentChildren; fallback?: Fallback },
) {
  const [error, reset] = useErrorBoundary();
  if (error) return <>{showFailure(error, reset, fallback, title)}</>;
  return <InsideBoundary.Provider value>{children}</InsideBoundary.Provider>;
}

export interface AsyncBlockProps<Data> {
  load: () => Data | Promise<Data>;
  deps?: unknown[];
  /** Shown while loading. */
  fallback?: ComponentChildren;
  loadingText?: string;
  errorTitle?: string;
  error?: Fallback;
  children?: ComponentChildren | ((data: Data, reload: () => void) => ComponentChildren);
}

export function AsyncBlock<Data>(props: AsyncBlockProps<Data>) {
  const { loading, error, data, reload } = useAsync(props.load, props.deps);
  if (loading) {
    return <>{props.fallback ?? <Progress label={props.loadingText ?? word("loading")} />}</>;
  }
  if (error) return <>{showFailure(error, reload, props.error, props.errorTitle)}</>;
  const [child]: Loose[] = toChildArray(props.children);
  return <>{typeof child === "function" ? child(data, reload) : props.children}</>;
}
