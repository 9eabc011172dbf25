/** What the forms for a model, the character and an MCP server share: a draft, its faults, and saving it. */

import { useLayoutEffect, useState } from "preact/hooks";
import { Button, type Loose, showToast } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import { words } from "../../kit/words.ts";
import { type DraftKey, useDraft } from "../core/drafts.ts";
import { connection } from "../core/events.ts";
import { common } from "../ui/words.ts";

const t = words({
  wholeNumber: [
    "Enter a whole number from {min} to {max}",
    "{min} から {max} までの整数を入力してください",
    "请输入 {min} 到 {max} 之间的整数",
  ],
  discard: ["Discard changes", "変更を破棄", "放弃更改"],
});

export type Changes = Record<string, Loose>;

/** How a test or a save of these `changes` went. With neither reply nor error, it is under way. */
interface Outcome {
  changes: Changes;
  reply?: string;
  error?: unknown;
}

interface Options {
  key: DraftKey;
  saved: Changes;
  /** What the host would refuse, said beside the field. */
  faultsOf: (values: Changes) => Record<string, string | false>;
  store: (changes: Changes) => Promise<unknown>;
}

const NO_CHANGES: Changes = {};

export function wholeNumberFault(value: Loose, min: number, max: number): string | false {
  const range = { min: min.toLocaleString("en"), max: max.toLocaleString("en") };
  return !(Number.isInteger(value) && min <= value && value <= max) && t("wholeNumber", range);
}

export function useSettingsForm({ key, saved, faultsOf, store }: Options) {
  const [changes = NO_CHANGES, setChanges] = useDraft<Changes>(key);
  const [latest, setOutcome] = useState<Outcome>();
  const [showsFaults, setShowsFaults] = useState(false);
  const values: Changes = { ...saved, ...changes };
  const faults = faultsOf(values);
  // A failure from while the host was away says nothing once it is back.
  useLayoutEffect(
    () => connection.listen((state) => state === "open" && setOutcome(undefined)),
    [],
  );

  const change = (more: Changes) => setChanges((held) => ({ ...held, ...more }));

  function validate(): boolean {
    const hasFaults = Object.values(faults).some(Boolean);
    setShowsFaults(hasFaults);
    return !hasFaults;
  }

  /** An answer that comes after a later attempt has begun is dropped. */
  function test(ask: (changes: Changes) => Promise<{ reply: string }>) {
    if (!validate()) return;
    const conclude = (result: Partial<Outcome>) =>
      setOutcome((held) => held && held.changes !== changes ? held : { changes, ...result });
    setOutcome({ changes });
    ask(changes).then(conclude, (error) => conclude({ error }));
  }

  const [save] = useSingleAction(async () => {
    if (!validate()) return;
    try {
      await store(changes);
    } catch (error) {
      return setOutcome({ changes, error });
    }
    setChanges((held) => held === changes ? undefined : held);
    showToast(common("saved"), "success");
  });

  return {
    values,
    changes,
    outcome: latest?.changes === changes ? latest : undefined,
    change,
    test,
    save,
    errorAt: (name: string) => showsFaults && faults[name],
    control: (name: string) => ({
      value: values[name],
      disabled: name in (saved.locked ?? {}),
      onChange: (value: unknown) => change({ [name]: value }),
    }),
    buttons: (saveLabel: string) => (
      <>
        <Button type="submit" look="solid" disabled={changes === NO_CHANGES}>{saveLabel}</Button>
        {changes !== NO_CHANGES && (
          <Button
            tone="default"
            look="ghost"
            onClick={() => setChanges(undefined)}
          >
            {t("discard")}
          </Button>
        )}
      </>
    ),
  };
}
