import { useState } from "preact/hooks";
import { Button, Field, Form, Input, Modal } from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import { offer } from "../plugins/installer.tsx";
import { t } from "./words.ts";

/** Asks for a source, as `nekohost install` takes it, and hands that to the install dialog. */
export function AddressButton() {
  const [isOpen, setOpen] = useState(false);
  const [typed, setTyped] = useState("");
  const source = typed.trim();
  const close = () => setOpen(false);

  function submit() {
    if (!source) return;
    close();
    offer({ name: source, source });
  }

  const footer = (
    <>
      <Button tone="default" onClick={close}>{word("cancel")}</Button>
      <Button look="solid" disabled={!source} onClick={submit}>{t("continue")}</Button>
    </>
  );
  return (
    <>
      <Button tone="default" onClick={() => setOpen(true)}>{t("fromAddress")}</Button>
      <Modal open={isOpen} title={t("addressTitle")} footer={footer} onClose={close}>
        <Form onSubmit={submit}>
          <Field label={t("address")} help={t("addressHelp")}>
            <Input value={typed} placeholder="https://github.com/…" onChange={setTyped} />
          </Field>
        </Form>
      </Modal>
    </>
  );
}
