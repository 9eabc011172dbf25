import { type ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "./button.tsx";
import { type BaseProps, classes, type Tone } from "./common.ts";
import { word } from "./words.ts";

export interface ModalProps extends BaseProps {
  open?: boolean;
  title?: ComponentChildren;
  footer?: ComponentChildren;
  size?: "sm" | "md" | "lg" | "xl" | "full";
  onClose?: () => void;
  closeOnBackdrop?: boolean;
  closeOnEscape?: boolean;
  lockScroll?: boolean;
}

/** A native dialog: it traps focus, and no card around it can clip it. */
export function Modal(props: ModalProps) {
  return props.open ? <OpenModal {...props} /> : null;
}

/** Not `useId`, whose ids repeat in the separate tree that `askToConfirm` renders. */
let dialogCount = 0;

function OpenModal({ title, footer, size = "md", onClose, ...props }: ModalProps) {
  const { closeOnBackdrop = true, closeOnEscape = true, lockScroll = true } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const [titleId] = useState(() => `neko-dialog-${++dialogCount}`);

  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    return () => element.close(); // Gives the focus back to where it was.
  }, []);

  function closeOnKey(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.isComposing || event.defaultPrevented) return;
    event.preventDefault();
    if (closeOnEscape) onClose?.();
  }

  return (
    <dialog
      ref={dialog}
      class={classes("neko-modal-backdrop", lockScroll && "locks-scroll")}
      aria-labelledby={title ? titleId : undefined}
      onKeyDown={closeOnKey}
      onCancel={(event) => {
        // A dismissed file picker sends the same event up from its input.
        if (event.target !== dialog.current) return;
        event.preventDefault();
        if (closeOnEscape) onClose?.();
      }}
      onMouseDown={(event) => closeOnBackdrop && event.target === dialog.current && onClose?.()}
    >
      <div class={classes("neko-modal", props.className)} data-size={size}>
        {title && <h2 id={titleId} class="neko-modal-header">{title}</h2>}
        <div class="neko-modal-body">{props.children}</div>
        {footer && <div class="neko-modal-footer">{footer}</div>}
        {title && onClose && (
          <button
            type="button"
            class="neko-modal-close"
            aria-label={word("close")}
            onClick={() => onClose()}
          />
        )}
      </div>
    </dialog>
  );
}

export interface ConfirmOptions {
  title?: ComponentChildren;
  message?: ComponentChildren;
  tone?: Tone;
  confirmLabel?: ComponentChildren;
  cancelLabel?: ComponentChildren;
}

export interface ConfirmDialogProps extends BaseProps, ConfirmOptions {
  open?: boolean;
  closeOnBackdrop?: boolean;
  onConfirm?: () => void;
  onCancel?: () => void;
}

export function ConfirmDialog({ onConfirm, onCancel, ...props }: ConfirmDialogProps) {
  const footer = (
    <>
      <Button tone="default" onClick={() => onCancel?.()}>
        {props.cancelLabel ?? word("cancel")}
      </Button>
      <Button tone={props.tone} look="solid" onClick={() => onConfirm?.()}>
        {props.confirmLabel ?? word("confirm")}
      </Button>
    </>
  );
  return (
    <Modal
      open={props.open}
      size="sm"
      title={props.title ?? word("confirm")}
      footer={footer}
      className={classes("neko-confirm-dialog", props.className)}
      closeOnBackdrop={props.closeOnBackdrop}
      onClose={onCancel}
    >
      {props.message && <div class="neko-text-block">{props.message}</div>}
      {props.children}
    </Modal>
  );
}
