import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Retry } from "../kit/errors.tsx";
import { Alert, Button, Inline, InlineError, useAsync } from "../kit/index.ts";
import type { HostedSurface } from "../kit/panel/types.ts";
import { word, words } from "../kit/words.ts";
import { SurfaceClient } from "./client.ts";
import { isSandboxed, keyNote } from "./handover.ts";
import { PluginFrame } from "./plugin-frame.tsx";
import type { Theme } from "./protocol.ts";
import { receiveRelayed } from "./relay.ts";
import { type FrameOwner, type SurfaceTarget, useFrameMessages } from "./use-frame-messages.ts";
import { useCurrentContext } from "./use-current-context.ts";
import "./surface.css";

const t = words({
  missing: ["This page's file is missing", "ページのファイルがありません", "找不到此页面的文件"],
  notServed: [
    "This page's file is missing, or is outside the folder that the plugin serves",
    "ページのファイルがないか、プラグインが配信するフォルダーの外にあります",
    "找不到此页面的文件，或它不在插件提供的文件夹中",
  ],
  stopped: [
    "This plugin is not running. Start it to use this page.",
    "このプラグインは停止中です。このページを使うには起動してください。",
    "此插件未运行。启动后即可使用此页面。",
  ],
  viewLogs: ["View logs", "ログを表示", "查看日志"],
});

interface SurfaceFrameProps {
  pluginId: string;
  /** An item of `GET /plugin/{id}/surfaces`. */
  surface: HostedSurface;
  locale: string;
  theme: Theme;
  running: boolean;
  /** Change it when the plugin was reloaded or its config changed: the page gets fresh data. */
  revision: number;
  onOpenSurface: (target: SurfaceTarget) => void;
  onOpenLogs: () => void;
}

type FrameProps = SurfaceFrameProps & FrameOwner;

/** Shows one of a plugin's static, Markdown or TSX pages. It fills its parent's height. */
export function SurfaceFrame(props: SurfaceFrameProps) {
  const { pluginId, surface, locale } = props;
  return <Surface key={[pluginId, surface.kind, surface.id, locale].join("/")} {...props} />;
}

function Surface(props: SurfaceFrameProps) {
  const { pluginId, surface, locale, running, revision, onOpenLogs } = props;
  const client = new SurfaceClient(pluginId, surface, locale);
  const [problem, setProblem] = useState<{ message: string; details?: string }>();
  const dismiss = () => setProblem(undefined);
  useLayoutEffect(dismiss, [revision]);
  const Frame = surface.mode === "static" ? StaticFrame : HostedFrame;
  return (
    <div class="neko-surface">
      {!running && surface.kind === "panel" && <Alert tone="warning">{t("stopped")}</Alert>}
      {problem && (
        <InlineError title={word("error")} error={problem.message} details={problem.details}>
          <Inline>
            <Button tone="default" size="sm" onClick={onOpenLogs}>{t("viewLogs")}</Button>
            <Button tone="default" size="sm" onClick={dismiss}>{word("close")}</Button>
          </Inline>
        </InlineError>
      )}
      {surface.available && surface.mode !== "auto"
        ? <Frame {...props} client={client} onError={setProblem} />
        : (
          <InlineError
            title={t(surface.mode === "static" ? "notServed" : "missing")}
            error={surface.entry ?? surface.id}
          />
        )}
    </div>
  );
}

/** TSX and Markdown run in a sandbox with no origin, and reach the host only through messages. */
function HostedFrame(props: FrameProps) {
  const { client, surface, locale, theme, running, revision } = props;
  const isPanel = surface.mode === "hosted-tsx";
  const { data, error, reload } = useAsync(
    () => Promise.all([client.source(), isPanel ? client.context() : undefined]),
    [running, revision],
  );
  const source = data?.[0];
  const context = useCurrentContext(client, data?.[1]);
  // The frame restarts only when its code has changed, so a panel keeps its state otherwise.
  const code = useMemo(() => JSON.stringify(source), [source]);

  const sendEnvironment = () => send({ type: "neko-hosted-surface-environment", theme, running });
  const offline = !source?.network;
  const isFenced = isPanel && offline; // A guide runs no code of the plugin's.
  const src = isFenced
    ? `/assets/frame/offline/${props.pluginId}`
    : `/assets/frame/${isPanel ? "panel" : "guide"}.html`;
  const { frame, send } = useFrameMessages(isFenced ? location.origin : "null", {
    ...props,
    offline,
    onReady() {
      sendEnvironment();
      const { title } = surface;
      send({ type: "neko-hosted-surface-load", source: source!, context, title, locale });
      send({ type: "neko-hosted-surface-activated", payload: { surfaceId: surface.id, revision } });
    },
  });
  useLayoutEffect(sendEnvironment, [theme, running]);
  useLayoutEffect(() => context && send({ type: "neko-hosted-surface-context", context }), [
    context,
  ]);

  return (
    <>
      {error && <Retry error={error} retry={reload} />}
      {source && (
        <PluginFrame
          key={code}
          frame={frame}
          title={surface.title ?? surface.id}
          src={src}
          origin="null"
          places={isFenced ? [location.origin + src] : undefined}
          sandbox="allow-scripts allow-forms allow-downloads"
          allow="clipboard-write *"
          theme={theme}
        />
      )}
    </>
  );
}

function StaticFrame(props: FrameProps) {
  const { client, surface, locale, running, revision } = props;
  const { data: page, error, reload } = useAsync(() => {
    // Cookies ignore ports, so this is how `ui-api/locale` learns the viewer's language.
    document.cookie = `nekohost_locale=${encodeURIComponent(locale)}; path=/; samesite=strict`;
    return client.page();
  }, [running, revision]);
  if (!page) return error && <Retry error={error} retry={reload} />;
  const { url, build, network } = page;
  if (surface.open_in === "iframe") {
    const key = [running, build, network, url].join();
    const note = isSandboxed(page) && keyNote(page, { locale, ...!network && { offline: "" } });
    return <StaticPage key={key} {...props} url={url} offline={!network} note={note} />;
  }
  const target = surface.open_in === "new_tab" ? "_blank" : undefined;
  return (
    <Inline>
      <a class="neko-button" data-tone="primary" href={url.href} target={target} rel="noopener">
        {word("openPage")}
      </a>
    </Inline>
  );
}

/** With a `note`, the page is on the manager's origin, and must be kept from using it. */
function StaticPage(
  { url, note, ...props }: FrameProps & { url: URL; offline: boolean; note: string | false },
) {
  const { pluginId, surface, theme, running, revision, offline } = props;
  const origin = note ? "null" : url.origin;
  const { frame, send } = useFrameMessages(offline ? location.origin : origin, props);
  const places = [url, location].map((at) => `${at.origin}/plugin/${pluginId}/`);
  const [loads, setLoads] = useState(0);
  useLayoutEffect(() => {
    if (!loads) return;
    send({ type: "neko-hosted-surface-activated", payload: { surfaceId: surface.id, revision } });
    return receiveRelayed({ pluginId, surfaceId: surface.id }, send as (message: unknown) => void);
  }, [loads, revision]);

  // A stopped plugin's page gets no alert(): one that polls would raise them without end.
  const sandbox = "allow-scripts allow-forms allow-downloads" +
    (note ? "" : " allow-same-origin") +
    (running ? " allow-modals" : "") +
    (offline ? "" : " allow-popups allow-popups-to-escape-sandbox");
  return (
    <PluginFrame
      frame={frame}
      class="is-static"
      name={note || (offline ? "nekohost-offline" : undefined)}
      title={surface.title ?? surface.id}
      sandbox={sandbox}
      allow={note || offline ? "clipboard-write *; fullscreen *" : "clipboard-write; fullscreen"}
      src={url.href}
      origin={origin}
      places={offline ? places : undefined}
      theme={theme}
      onLoad={() => setLoads((count) => count + 1)}
    />
  );
}
