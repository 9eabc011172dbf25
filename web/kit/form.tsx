import { type ComponentChildren, createContext } from "preact";
import { useContext, useId } from "preact/hooks";
import { type BaseProps, classes } from "./common.ts";

export function Form(
  { onSubmit, className, children }: BaseProps & { onSubmit?: (event: Event) => unknown },
) {
  function submit(event: Event) {
    event.preventDefault();
    onSubmit?.(event);
  }
  return (
    <form class={classes("neko-form", className)} noValidate onSubmit={submit}>{children}</form>
  );
}

interface FormSectionProps extends BaseProps {
  title?: ComponentChildren;
  description?: ComponentChildren;
}

export function FormSection({ title, description, className, children }: FormSectionProps) {
  return (
    <fieldset class={classes("neko-form-section", className)}>
      {title && <legend>{title}</legend>}
      {description && <p class="neko-field-help">{description}</p>}
      {children}
    </fieldset>
  );
}

export function FormActions({ align, className, children }: BaseProps & { align?: string }) {
  return (
    <div class={classes("neko-form-actions", className)} style={{ justifyContent: align }}>
      {children}
    </div>
  );
}

interface FieldState {
  labelId?: string;
  noteIds?: string;
  invalid?: boolean;
  required?: boolean;
}

const EnclosingField = /* @__PURE__ */ createContext<FieldState>({});

interface FieldProps extends BaseProps {
  label?: ComponentChildren;
  help?: ComponentChildren;
  error?: ComponentChildren;
  required?: boolean;
}

/** Labels and describes the kit's controls inside it, for the eye and for screen readers. */
export function Field({ label, help, error, required, className, children }: FieldProps) {
  const id = useId();
  const state = {
    labelId: label ? `${id}-label` : undefined,
    noteIds: classes(!!help && `${id}-help`, !!error && `${id}-error`) || undefined,
    invalid: !!error,
    required,
  };
  return (
    <div class={classes("neko-field", className)}>
      {label && (
        <label
          id={state.labelId}
          class={classes("neko-field-label", required && "is-required")}
          onClick={({ currentTarget }) =>
            currentTarget.parentElement!.querySelector<HTMLElement>("input, select, textarea")
              ?.focus()}
        >
          {label}
        </label>
      )}
      <EnclosingField.Provider value={state}>{children}</EnclosingField.Provider>
      {help && <div id={`${id}-help`} class="neko-field-help">{help}</div>}
      {error && <div id={`${id}-error`} class="neko-field-error" role="alert">{error}</div>}
    </div>
  );
}

export interface ControlProps {
  className?: string;
  disabled?: boolean;
  invalid?: boolean;
  /** Any truthy value marks the control invalid. `Field` shows the message. */
  error?: unknown;
  "aria-label"?: string;
}

/** The ARIA attributes that tie a control to the `Field` around it. */
export function useFieldAria(control: ControlProps, hasOwnLabel = false) {
  const field = useContext(EnclosingField);
  return {
    "aria-label": control["aria-label"],
    "aria-labelledby": hasOwnLabel || control["aria-label"] ? undefined : field.labelId,
    "aria-describedby": field.noteIds,
    "aria-invalid": !!(control.invalid || control.error || field.invalid) || undefined,
    "aria-required": field.required || undefined,
  };
}
