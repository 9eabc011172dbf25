import { Button, Card } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import { api, orToast, path } from "../core/api.ts";
import { formatTime } from "../core/format.ts";
import { Link, navigate } from "../core/router.tsx";
import { entryHref } from "../entries/naming.ts";
import { PluginLink } from "../plugins/identity.tsx";
import { Icon } from "../ui/icon.tsx";
import { Loaded, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { RunOutcome } from "./outcome.tsx";
import { JsonPane } from "./pane.tsx";
import { approvalOf, callerOf, useRun } from "./run.tsx";
import { t } from "./words.ts";

export function RunView({ id }: { id: string }) {
  const resource = useRun(id);
  const run = resource.data;

  const [repeat] = useSingleAction(async () => {
    const next = await orToast(api.post(path`/api/runs/${id}/repeat`));
    if (next) navigate(path`/history/${next.run_id}`);
  });

  const subtitle = run && (
    <>
      <PluginLink id={run.plugin_id} /> · {formatTime(run.created_at)} · {t("caller")}:{" "}
      {callerOf(run)}
      {approvalOf(run) && ` · ${approvalOf(run)}`}
    </>
  );
  const actions = run && (
    <>
      <Link class="neko-button" href={entryHref(run.plugin_id, run.entry_id, id)}>{t("edit")}</Link>
      {!run.has_secrets && (
        <Button look="solid" onClick={repeat}>
          <Icon name="reload" />
          {t("repeat")}
        </Button>
      )}
    </>
  );
  return (
    <View title={run?.entry_id ?? common("run")} subtitle={subtitle} actions={actions}>
      <Loaded from={resource}>
        {(run) => (
          <>
            <Card>
              <JsonPane title={common("arguments")} text={run.args} />
            </Card>
            <RunOutcome run={run} />
          </>
        )}
      </Loaded>
    </View>
  );
}
