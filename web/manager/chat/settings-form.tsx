/** What the forms for a model and for the character share: a draft, its faults, and saving it. */

import { useLayoutEffect, useState } from "preact/hooks";
import { Button, type Loose, showToast } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import { type DraftKey, useDraft } from "../core/drafts.ts";
import { connection } from "../core/events.ts";
import { common } from "../ui/words.ts";
import { t } from "./words.ts";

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

export function outside(value: Loose, min: number, max: number): string | false {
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

  function isSound(): boolean {
    const hasFaults = Object.values(faults).some(Boolean);
    setShowsFaults(hasFaults);
    return !hasFaults;
  }

  /** An answer that comes after a later attempt has begun is dropped. */
  function test(ask: (changes: Changes) => Promise<{ reply: string }>) {
    if (!isSound()) return;
    const conclude = (result: Partial<Outcome>) =>
      setOutcome((held) => held && held.changes !== changes ? held : { changes, ...result });
    setOutcome({ changes });
    ask(changes).then(conclude, (error) => conclude({ error }));
  }

  const [save] = useSingleAction(async () => {
    if (!isSound()) return;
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
