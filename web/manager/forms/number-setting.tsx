import { useState } from "preact/hooks";
import { Button, Field, Form, NumberInput, showToast } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import { words } from "../../kit/words.ts";
import { type DraftKey, useDraft } from "../core/drafts.ts";
import { common } from "../ui/words.ts";

const t = words({
  fault: [
    "Enter a whole number of at least {least}",
    "{least} 以上の整数を入力してください",
    "请输入不小于 {least} 的整数",
  ],
});

interface NumberSettingProps {
  draftKey: DraftKey;
  label: string;
  help: string;
  least: number;
  saved: number | null;
  /** Gets null for an empty field, and resolves to something true if the host took it. */
  save: (value: number | null) => Promise<unknown>;
}

/** A whole number with a Save button of its own. */
export function NumberSetting({ draftKey, label, help, least, saved, save }: NumberSettingProps) {
  const current = saved ?? "";
  const [value = current, setValue] = useDraft<number | "">(draftKey, (it) => it !== current);
  const [fault, setFault] = useState("");

  const [submit] = useSingleAction(async () => {
    const isValid = value === "" || (Number.isInteger(value) && value >= least);
    setFault(isValid ? "" : t("fault", { least }));
    if (!isValid || !await save(value === "" ? null : value)) return;
    setValue((typed) => typed === value ? undefined : typed);
    showToast(common("saved"), "success");
  });

  return (
    <Form onSubmit={submit}>
      <Field label={label} help={help} error={fault}>
        <div class="neko-number-control">
          <NumberInput value={value} min={least} step={1} onChange={setValue} />
          <Button type="submit" tone="default" disabled={value === current}>
            {common("save")}
          </Button>
        </div>
      </Field>
    </Form>
  );
}
