import { useMemo, useRef, useState } from "preact/hooks";
import type { Loose } from "./common.ts";

/** Messages by field name; `_form` holds one about the whole form. */
export type FormErrors = Record<string, string | undefined>;

export type FormValidator<Values> = (values: Values) => FormErrors | string | null | void;

type Update<Value> = Value | ((previous: Value) => Value);

interface FormState<Values> {
  initial: Values;
  values: Values;
  touched: Record<string, boolean>;
  errors: FormErrors;
  submitCount: number;
}

function freshState<Values>(values: Values): FormState<Values> {
  return { initial: values, values, touched: {}, errors: {}, submitCount: 0 };
}

/** A form's values, errors and submission. Its functions are stable and see changes at once. */
export function useForm<Values extends Record<string, Loose>>(
  initial: Values | (() => Values),
  options: { validate?: FormValidator<Values> } = {},
) {
  type Name = keyof Values & string;
  type State = FormState<Values>;
  const [rendered, publish] = useState(() =>
    freshState(typeof initial === "function" ? initial() : initial)
  );
  const state = useRef(rendered);
  const latestOptions = useRef(options);
  latestOptions.current = options;

  const methods = useMemo(() => {
    function set<Key extends keyof State>(key: Key, update: Update<State[Key]>): State[Key] {
      const value = typeof update === "function" ? (update as Loose)(state.current[key]) : update;
      publish(state.current = { ...state.current, [key]: value });
      return value;
    }
    function clearError(name?: string) {
      set("errors", ({ [name ?? ""]: _cleared, ...others }) => name ? others : {});
    }
    function setField(name: Name, value: Loose) {
      clearError(name);
      return set("values", (values) => ({ ...values, [name]: value }));
    }
    function setFieldTouched(name: Name, touched = true) {
      set("touched", (others) => ({ ...others, [name]: touched }));
    }
    function binding(name: Name) {
      return {
        onChange: (value: Loose) => void setField(name, value),
        onBlur: () => setFieldTouched(name),
        error: state.current.errors[name],
        touched: !!state.current.touched[name],
      };
    }
    function validate(validator = latestOptions.current.validate): boolean {
      const found = validator?.(state.current.values) || {};
      const errors = Object.entries(typeof found === "string" ? { _form: found } : found)
        .filter(([, message]) => message);
      set("errors", Object.fromEntries(errors));
      return !errors.length;
    }
    return {
      setField,
      setFieldTouched,
      clearError,
      validate,
      setValues: (update: Update<Values>) => set("values", update),
      setTouched: (update: Update<State["touched"]>) => set("touched", update),
      setErrors: (update: Update<FormErrors>) => set("errors", update),
      setError: (name: string, message: string) =>
        set("errors", (errors) => ({ ...errors, [name]: message })),
      field: (name: Name) => ({ value: state.current.values[name] as Loose, ...binding(name) }),
      checkbox: (name: Name) => ({ checked: !!state.current.values[name], ...binding(name) }),
      reset: (next?: Values) => publish(state.current = freshState(next ?? state.current.initial)),
      handleSubmit: (
        onValid?: (values: Values, event?: Event) => unknown,
        onInvalid?: (errors: FormErrors, values: Values, event?: Event) => unknown,
      ) =>
      (event?: Event) => {
        event?.preventDefault();
        const { values } = state.current;
        set("submitCount", (count) => count + 1);
        set("touched", Object.fromEntries(Object.keys(values).map((name) => [name, true])));
        return validate()
          ? onValid?.(values, event)
          : onInvalid?.(state.current.errors, values, event);
      },
    };
  }, []);

  const { initial: pristine, ...current } = state.current;
  const dirty = JSON.stringify(current.values) !== JSON.stringify(pristine);
  return { ...current, ...methods, dirty, isDirty: dirty };
}
