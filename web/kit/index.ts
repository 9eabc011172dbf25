/**
 * The kit as ordinary Preact components, styled by `kit.css`.
 *
 * The manager imports this module. Panels get it through `panel/index.ts`, which adds what only
 * makes sense inside a plugin's frame.
 */

export * from "./artifacts.tsx";
export * from "./button.tsx";
export * from "./choices.tsx";
export * from "./data.tsx";
export * from "./dialogs.tsx";
export * from "./feedback.tsx";
export * from "./hooks.ts";
export * from "./inputs.tsx";
export * from "./layout.tsx";
export * from "./media.tsx";
export * from "./text.tsx";
export * from "./toast.ts";
export * from "./upload.tsx";
export * from "./use-form.ts";
export type { BaseProps, Loose, Size, Tone } from "./common.ts";
export { useConfirm } from "./confirm.tsx";
export {
  AsyncBlock,
  type AsyncBlockProps,
  ErrorBoundary,
  type Fallback,
  InlineError,
  type InlineErrorProps,
} from "./errors.tsx";
export { Field, Form, FormActions, FormSection } from "./form.tsx";
