import { render } from "preact";
import { ConfirmDialog, type ConfirmOptions } from "./dialogs.tsx";

/** Asks a question in a dialog, and resolves to whether the user accepted. */
export function askToConfirm(question: string | ConfirmOptions): Promise<boolean> {
  const options = typeof question === "string" ? { message: question } : question;
  const holder = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    const answer = (accepted: boolean) => () => {
      render(null, holder);
      holder.remove();
      resolve(accepted);
    };
    render(
      <ConfirmDialog {...options} open onConfirm={answer(true)} onCancel={answer(false)} />,
      holder,
    );
  });
}

/** A function that asks a question in a dialog, and resolves to whether the user accepted. */
export function useConfirm(): (question: string | ConfirmOptions) => Promise<boolean> {
  return askToConfirm;
}
