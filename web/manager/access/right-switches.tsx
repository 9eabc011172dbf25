/** A switch for each of a plugin's rights, and a form for those that name something. */

import { useState } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import { Button, Form, Input, Select, Stack } from "../../kit/index.ts";
import type { PluginOverview, RightsView, RightView } from "../../replies.ts";
import { usePlugin } from "../plugins/control.ts";
import { SavedSwitch } from "../ui/saved-switch.tsx";
import { Loaded } from "../ui/view.tsx";
import { ConfinementBadge, RightLabel } from "./right-label.tsx";
import { parseRight, setRight, useRights } from "./rights.ts";
import { StoreSwitches } from "./store-switches.tsx";
import { consequence, t } from "./words.ts";

const COMMON = ["network", "programs", "conversation", "model", "desktop"];
const TARGETED = ["read", "write", "env", "call"] as const;

/** With `isBrief`, only the rights that it has, has had or asks for. */
export function RightSwitches({ plugin, isBrief }: { plugin: PluginOverview; isBrief?: boolean }) {
  const rights = useRights(plugin);

  async function change(right: string, isAllowed: boolean) {
    const isConfirmed = !isAllowed || right !== "everything" || await askToConfirm({
      title: t("unconfine", { name: plugin.name }),
      message: consequence("everything"),
      tone: "danger",
      confirmLabel: t("allow"),
    });
    const changed = isConfirmed && await setRight(plugin.id, right, isAllowed);
    await rights.reload();
    return Boolean(changed);
  }

  return (
    <Loaded from={rights}>
      {(view) => (
        <Stack gap={10}>
          {listed(view, isBrief).map((right) => {
            const isGranted = view.granted.some((each) => each.right === right.right);
            return (
              <div key={right.right}>
                <SavedSwitch
                  label={<RightLabel right={right} />}
                  checked={isGranted}
                  save={(on) => change(right.right, on)}
                />
                {right.kind === "conversation" && isGranted && <StoreSwitches plugin={plugin} />}
              </div>
            );
          })}
          {isBrief
            ? !view.granted.length && <p class="note">{t("nothing")}</p>
            : <AddRight allow={(right) => change(right, true)} />}
        </Stack>
      )}
    </Loaded>
  );
}

/** For a dialog that comes before the plugin runs. */
export function BriefRights({ id }: { id: string }) {
  const plugin = usePlugin(id);
  if (!plugin) return null;
  return (
    <Stack gap={8}>
      <div class="neko-inline">
        <strong>{t("may")}</strong>
        <ConfinementBadge level={plugin.confinement} />
      </div>
      <RightSwitches plugin={plugin} isBrief />
    </Stack>
  );
}

/** In an order that does not depend on the switches, so that none moves when it is clicked. */
function listed({ granted, denied, may_ask_for }: RightsView, isBrief?: boolean): RightView[] {
  const known = new Map([...may_ask_for, ...denied, ...granted].map((it) => [it.right, it]));
  const targeted = [...known.values()].filter(({ target }) => target).map(({ right }) => right);
  return [...COMMON, ...targeted.sort(), "everything"]
    .filter((right) => !isBrief || known.has(right))
    .map((right) => known.get(right) ?? parseRight(right));
}

function AddRight({ allow }: { allow: (right: string) => Promise<boolean> }) {
  const [kind, setKind] = useState<typeof TARGETED[number]>("read");
  const [target, setTarget] = useState("");

  async function submit() {
    if (await allow(`${kind}=${target.trim()}`)) setTarget("");
  }

  return (
    <Form onSubmit={submit}>
      <div class="add-right" role="group" aria-label={t("add")}>
        <Select
          aria-label={t("kind")}
          value={kind}
          options={TARGETED.map((value) => ({ value, label: t(value) }))}
          onChange={(value) => setKind(value as typeof kind)}
        />
        <Input
          aria-label={t(`${kind}Target`)}
          placeholder={t(`${kind}Target`)}
          value={target}
          onChange={setTarget}
        />
        <Button type="submit" tone="default" disabled={!target.trim()}>{t("allow")}</Button>
      </div>
    </Form>
  );
}
