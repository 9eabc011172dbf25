import { SegmentedControl } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { HostedSurface, PluginOverview, RunRows } from "../../replies.ts";
import { invalidate } from "../../surface/invalidation.ts";
import { SurfaceFrame } from "../../surface/surface-frame.tsx";
import { api, path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { locale } from "../core/i18n.ts";
import { useObservable } from "../core/observable.ts";
import { navigate } from "../core/router.tsx";
import { theme } from "../core/theme.ts";
import { isUp } from "./control.ts";

const t = words({ page: ["Page", "ページ", "页面"] });

/** Tells the plugin's panels when one of its runs has changed, whoever began it. */
function useRunsOf(pluginId: string): void {
  useHostEvents({ runs: true, reports: true }, async ({ runs, runs_skipped, reports, fresh }) => {
    if (fresh || runs_skipped || reports?.includes(pluginId)) return invalidate(pluginId);
    if (!runs) return;
    const own = await api.get<RunRows>(path`/api/runs?plugin_id=${pluginId}`).catch(() => {});
    if (own?.runs.some(({ run_id }) => runs.includes(run_id))) invalidate(pluginId);
  });
}

export function SurfaceTab(
  props: { plugin: PluginOverview; tab: string; surfaces: HostedSurface[]; surfaceId: string },
) {
  const { plugin, tab, surfaces } = props;
  const surface = surfaces.find(({ id }) => id === props.surfaceId) ?? surfaces[0]!;
  useRunsOf(plugin.id);
  return (
    <>
      {surfaces.length > 1 && (
        <SegmentedControl
          aria-label={t("page")}
          value={surface.id}
          options={surfaces.map(({ id, title }) => ({
            value: id,
            label: title ?? (id === "static" ? t("page") : id),
          }))}
          onChange={(id) => navigate(path`/plugins/${plugin.id}/${tab}/${id}`)}
        />
      )}
      <SurfaceFrame
        pluginId={plugin.id}
        surface={surface}
        locale={locale.value}
        theme={useObservable(theme)}
        running={isUp(plugin)}
        revision={plugin.revision}
        onOpenLogs={() => navigate(path`/plugins/${plugin.id}/logs`)}
        onOpenSurface={({ pluginId, surfaceId, kind = "panel" }) =>
          navigate(path`/plugins/${pluginId}/${kind === "panel" ? kind : "guide"}/${surfaceId}`)}
      />
    </>
  );
}
