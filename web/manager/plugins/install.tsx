/** The dialog that shows what a package would change, and then installs it. */

import { useState } from "preact/hooks";
import { Alert, Button, Modal, Progress, Stack, Text, useAsync } from "../../kit/index.ts";
import { word, words } from "../../kit/words.ts";
import type { InstallPlan, InstallStage, PlannedInstall } from "../../replies.ts";
import { request } from "../../surface/request.ts";
import { PlannedRights } from "../access/right-label.tsx";
import { BriefRights } from "../access/right-switches.tsx";
import { t as accessWords } from "../access/words.ts";
import { api, path } from "../core/api.ts";
import { hostInfo } from "../core/events.ts";
import { locale, localized } from "../core/i18n.ts";
import { navigate } from "../core/router.tsx";
import { Problem, Warnings } from "../ui/output.tsx";
import { command } from "./control.ts";
import { t as pluginWord } from "./words.ts";

const t = words({
  title: ["Install {name}", "{name} のインストール", "安装 {name}"],
  reading: ["Reading the package…", "パッケージを読み込み中…", "正在读取插件包…"],
  installing: ["Installing…", "インストール中…", "正在安装…"],
  install: ["Install", "インストール", "安装"],
  upgrade: ["Upgrade", "アップグレード", "升级"],
  reinstall: ["Reinstall", "再インストール", "重新安装"],
  downgrade: ["Downgrade", "ダウングレード", "降级"],
  blocked: ["Blocked", "インストール不可", "无法安装"],
  libraries: ["Libraries: {names}", "ライブラリ: {names}", "依赖库：{names}"],
  installed: [
    "{id} {version} is installed",
    "{id} {version} をインストールしました",
    "已安装 {id} {version}",
  ],
  cut: [
    "The connection was lost. See the list for whether it was installed.",
    "接続が切れました。インストールされたかは一覧で確認してください。",
    "连接已中断。请在列表中确认是否已安装。",
  ],
});

async function install(file: File, report: (stage: InstallStage) => void) {
  const url = path`/api/packages/install?progress=true&accept_rights=true&name=${file.name}`;
  const { body } = await request("POST", url, file);
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = "";;) {
    const { value, done } = await reader.read().catch(() => ({ value: "", done: true }));
    if (done) throw new Error(t("cut"));
    const lines = (unread + value).split("\n");
    unread = lines.pop()!;
    if (!lines.length) continue;
    const stage: InstallStage = JSON.parse(lines.at(-1)!);
    report(stage);
    if (stage.progress === undefined) return;
  }
}

export function InstallDialog({ file, onClose }: { file: File; onClose: () => void }) {
  const plan = useAsync(() =>
    api.post<InstallPlan>(path`/api/packages/plan?name=${file.name}&locale=${locale.value}`, file)
  );
  const [{ progress, installed, error }, setStage] = useState<InstallStage>({});
  const steps = plan.data?.plugins ?? [];
  const isBusy = progress !== undefined;
  const toStart = installed?.filter(({ restarted }) => !restarted) ?? [];

  function begin() {
    setStage({ progress: "" });
    install(file, setStage).catch(({ message, code = "", phrase = null }) =>
      setStage({ error: { code, message, phrase, traceback: "" } })
    );
  }

  function start() {
    for (const { plugin_id } of toStart) command(plugin_id, "start");
    navigate(toStart.length === 1 ? path`/plugins/${toStart[0]!.plugin_id}` : "/");
    onClose();
  }

  const footer = (
    <>
      <Button tone="default" disabled={isBusy} onClick={onClose}>
        {word(installed || plan.error ? "close" : "cancel")}
      </Button>
      {toStart.length > 0 && <Button look="solid" onClick={start}>{pluginWord("start")}</Button>}
      {!installed && plan.data && !steps.some(({ reason }) => reason) && (
        <Button look="solid" disabled={isBusy} onClick={begin}>
          {t(steps.length === 1 ? steps[0]!.action : "install")}
        </Button>
      )}
    </>
  );
  return (
    <Modal
      open
      title={t("title", { name: file.name })}
      footer={footer}
      closeOnBackdrop={false}
      onClose={isBusy ? undefined : onClose}
    >
      {plan.loading && <Progress label={t("reading")} />}
      {plan.error && (
        <Problem error={plan.error}>
          <Button tone="default" size="sm" onClick={plan.reload}>{word("retry")}</Button>
        </Problem>
      )}
      {installed
        ? installed.map(({ plugin_id: id, version, notes, phrases }) => (
          <Stack key={id}>
            <strong role="status">{t("installed", { id, version })}</strong>
            <Warnings of={notes} phrases={phrases} />
            <BriefRights id={id} />
          </Stack>
        ))
        : plan.data && (
          <>
            {steps.map((step) => <PlannedStep key={step.plugin_id} step={step} />)}
            <Alert tone={hostInfo.value!.confinement === "sandboxed" ? "info" : "warning"}>
              {accessWords(`${hostInfo.value!.confinement}About`)}
            </Alert>
          </>
        )}
      {isBusy && <Progress label={t("installing")} />}
      {progress && <p class="note" lang="en">{progress}</p>}
      {error && <Problem {...error} />}
    </Modal>
  );
}

function PlannedStep({ step }: { step: PlannedInstall }) {
  const versions = [step.current_version, step.version].filter(Boolean).join(" → ");
  // Its translations are not loaded until it is installed.
  const shown = (text: unknown) => Object(text).$i18n ? Object(text).default : localized(text);
  return (
    <Stack gap={4}>
      <div>
        <strong>{shown(step.name) || step.plugin_id}</strong> <span class="note">{versions}</span>
      </div>
      <Text className="text-muted">{shown(step.description)}</Text>
      {step.libraries.length > 0 && (
        <p class="note">{t("libraries", { names: step.libraries.join(", ") })}</p>
      )}
      <PlannedRights {...step} />
      <Warnings of={step.warnings} phrases={step.phrases} />
      {step.reason && (
        <Problem title={t("blocked")} message={step.reason} phrase={step.phrases[step.reason]} />
      )}
    </Stack>
  );
}
