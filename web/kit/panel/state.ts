/**
 * Where a panel's hooks differ from Preact's: a setter applies at once, returns the new value and
 * redraws the whole tree, and effects run as soon as the DOM is updated.
 */

import * as preact from "preact/hooks";
import type { Loose } from "../common.ts";
import { panel } from "./surface-data.ts";
import type { SetState } from "./types.ts";

type Initial<Value> = Value | (() => Value);

function evaluate(valueOrFunction: Loose, current?: unknown): Loose {
  return typeof valueOrFunction === "function" ? valueOrFunction(current) : valueOrFunction;
}

function useCell<Value>(cell: { value: Value }): [Value, SetState<Value>] {
  // The redraw from the top does not pass through a memoised element, so ask for this one too.
  const [, redrawOwner] = preact.useReducer<number, void>((count) => count + 1, 0);
  const set = preact.useCallback<SetState<Value>>((update) => {
    const value = evaluate(update, cell.value);
    if (Object.is(value, cell.value)) return value;
    cell.value = value;
    redrawOwner();
    panel.redraw();
    return value;
  }, [cell]);
  return [cell.value, set];
}

export function useState<Value = undefined>(): [Value | undefined, SetState<Value | undefined>];
export function useState<Value>(initial: Initial<Value>): [Value, SetState<Value>];
export function useState(initial?: unknown) {
  return useCell(preact.useMemo(() => ({ value: evaluate(initial) }), []));
}

export function useReducer<State, Action>(
  reducer: (state: State, action: Action) => State,
  initial: Loose,
  init?: (initial: Loose) => State,
): [State, (action: Action) => State] {
  const [state, setState] = useState<State>(() => init ? init(initial) : initial);
  const latest = preact.useRef(reducer);
  latest.current = reducer;
  const dispatch = (action: Action) => setState((current) => latest.current(current, action));
  return [state, preact.useCallback(dispatch, [])];
}

const localCells = new Map<string, { value: Loose }>();

/** State that outlives its component, for as long as the frame is open. */
export function useLocalState<Value>(
  key: string,
  initial: Initial<Value>,
): [Value, SetState<Value>] {
  if (!localCells.has(key)) localCells.set(key, { value: evaluate(initial) });
  return useCell(localCells.get(key)!);
}

export function useEffect(effect: () => unknown, deps?: readonly unknown[]): void {
  preact.useLayoutEffect(() => {
    try {
      return effect() as Loose;
    } catch (error) {
      reportError(error); // Shown above the panel, which stays on screen.
    }
  }, deps);
}

export const useLayoutEffect = useEffect;
