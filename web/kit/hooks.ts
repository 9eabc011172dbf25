import { useCallback, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { readClipboard, writeClipboard } from "./clipboard.ts";
import type { Loose } from "./common.ts";

type ElementRef = { readonly current: Element | null | undefined };

export interface AsyncState<Data> {
  loading: boolean;
  error: Loose;
  /** The latest result, kept while the next one loads. */
  data: Data | undefined;
  reload: () => void;
}

/** Runs `loader` now and whenever `deps` change. A result that has been overtaken is dropped. */
export function useAsync<Data>(
  loader: () => Data | Promise<Data>,
  deps: unknown[] = [],
): AsyncState<Data> {
  const [state, setState] = useState({ loading: true, error: null, data: undefined as Loose });
  const [attempt, setAttempt] = useState(0);
  useLayoutEffect(() => {
    let wanted = true;
    setState(({ data }) => ({ loading: true, error: null, data }));
    new Promise((resolve) => resolve(loader())).then(
      (data) => wanted && setState({ loading: false, error: null, data }),
      (error) => wanted && setState(({ data }) => ({ loading: false, error, data })),
    );
    return () => void (wanted = false);
  }, [...deps, attempt]);
  return { ...state, reload: useCallback(() => setAttempt((count) => count + 1), []) };
}

export function useDebounce<Value>(value: Value, delayMs = 0): Value {
  const [settled, setSettled] = useState(() => value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(() => value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}

export function useDebouncedState<Value>(initial: Value | (() => Value), delayMs = 0) {
  const [value, setValue] = useState(initial);
  return [value, setValue, useDebounce(value, delayMs)] as const;
}

export function useClipboard() {
  const [copied, setCopied] = useState(false);
  const [error, setError] = useState<Loose>(null);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);

  const write = useCallback(async (text: string): Promise<boolean> => {
    const refusal = await writeClipboard(text).then(() => null, (cause) => cause);
    setError(refusal);
    setCopied(!refusal);
    return !refusal;
  }, []);
  const read = useCallback(() =>
    readClipboard().catch((refusal) => {
      setError(refusal);
      return "";
    }), []);
  return { write, read, copied, error };
}

export function useElementSize(ref: ElementRef): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useEffect(() => {
    if (!ref.current) return;
    const observer = new ResizeObserver(([entry]) => {
      const { width, height } = entry!.contentRect;
      setSize({ width, height });
    });
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [ref.current]);
  return size;
}

export function useScrollIntoView(ref: ElementRef, options?: ScrollIntoViewOptions) {
  return (overrides?: ScrollIntoViewOptions): void =>
    ref.current?.scrollIntoView({ block: "nearest", ...options, ...overrides });
}

export interface FollowProps {
  /** Scroll to the end whenever `deps` change. */
  autoScroll?: boolean;
  deps?: unknown[];
  scrollBehavior?: ScrollBehavior;
}

export function useScrollToBottom(
  ref: ElementRef,
  deps?: unknown[],
  { enabled = true, behavior }: { enabled?: boolean; behavior?: ScrollBehavior } = {},
): void {
  useLayoutEffect(() => {
    if (enabled) ref.current?.scrollTo({ top: ref.current.scrollHeight, behavior });
  }, deps && [enabled, ...deps]);
}
