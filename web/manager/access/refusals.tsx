/** What a plugin was refused, and the click that allows it. */

import { Button } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import type { PluginOverview, RefusalView } from "../../replies.ts";
import { formatTime } from "../core/format.ts";
import { RightLabel } from "./right-label.tsx";
import { setRight, useRights } from "./rights.ts";
import { t } from "./words.ts";

interface RefusalsProps {
  plugin: PluginOverview;
  /** Also show those that the user has already said no to. */
  withDenied?: boolean;
  /** The one right to show. */
  only?: string;
}

export function Refusals({ plugin, withDenied, only }: RefusalsProps) {
  const { data } = useRights(plugin);
  const shown = (data?.refusals ?? []).filter(({ right, was_denied }) =>
    (withDenied || !was_denied) && (!only || right.right === only)
  );
  return (
    <>{shown.map((each) => <Refusal key={each.right.right} plugin={plugin} refusal={each} />)}</>
  );
}

function Refusal({ plugin, refusal }: { plugin: PluginOverview; refusal: RefusalView }) {
  const { right, attempt, time, was_denied } = refusal;
  const [answer, isBusy] = useSingleAction((allow: boolean) =>
    setRight(plugin.id, right.right, allow)
  );
  const title = t("asks", { name: plugin.name });
  return (
    <section class="question" aria-label={title}>
      <div class="question-text">
        <strong>{title}</strong>
        <RightLabel right={right} />
        <span class="note">{formatTime(time)} · {t("tried", { attempt })}</span>
      </div>
      <div class="neko-inline">
        {was_denied
          ? <span class="note">{t("wasDenied")}</span>
          : (
            <Button tone="default" disabled={isBusy} onClick={() => answer(false)}>
              {t("deny")}
            </Button>
          )}
        <Button look="solid" disabled={isBusy} onClick={() => answer(true)}>{t("allow")}</Button>
      </div>
    </section>
  );
}
