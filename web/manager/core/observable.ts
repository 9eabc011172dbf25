import { useLayoutEffect, useState } from "preact/hooks";

/** A value that is shared by the whole page. */
export class Observable<Value> {
  #listeners = new Set<(value: Value) => void>();
  #value: Value;

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of [...this.#listeners]) listener(value);
  }

  /** Returns a function that stops listening. */
  listen(listener: (value: Value) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/** The current value, or the part that `select` picks. A change of that renders the component. */
export function useObservable<Value, Part = Value>(
  source: Observable<Value>,
  select: (value: Value) => Part = (value) => value as unknown as Part,
): Part {
  const part = select(source.value);
  const [, rerender] = useState({});
  useLayoutEffect(() => {
    const check = (value: Value) => select(value) !== part && rerender({});
    check(source.value);
    return source.listen(check);
  });
  return part;
}

/** One of `choices`, remembered by the browser. */
export function remembered<Choice extends string>(
  key: string,
  choices: readonly Choice[],
  initial: Choice,
): Observable<Choice> {
  const saved = () => choices.find((choice) => choice === localStorage.getItem(`nekohost.${key}`));
  const choice = new Observable(saved() ?? initial);
  addEventListener("storage", () => choice.set(saved() ?? choice.value)); // Another tab chose.
  choice.listen((value) => localStorage.setItem(`nekohost.${key}`, value));
  return choice;
}
