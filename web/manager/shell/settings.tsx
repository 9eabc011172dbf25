import { Card, Field, Inline, KeyValue, SegmentedControl } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { BridgeCard } from "../bridge/bridge-card.tsx";
import { ModelSettings } from "../models/settings.tsx";
import { hostInfo } from "../core/events.ts";
import { LANGUAGES, type Locale, locale } from "../core/i18n.ts";
import { useObservable } from "../core/observable.ts";
import { THEME_CHOICES, themeChoice } from "../core/theme.ts";
import { View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";

const t = words({
  appearance: ["Appearance", "表示", "外观"],
  language: ["Language", "言語", "语言"],
  theme: ["Theme", "テーマ", "主题"],
  system: ["System", "システム", "跟随系统"],
  light: ["Light", "ライト", "浅色"],
  dark: ["Dark", "ダーク", "深色"],
  host: ["Host", "ホスト", "主机"],
  version: ["Version", "バージョン", "版本"],
  data: ["Data folder", "データフォルダー", "数据文件夹"],
});

export function SettingsView() {
  const host = useObservable(hostInfo);
  return (
    <View title={common("settings")}>
      <div class="neko-stack narrow">
        <Card title={t("appearance")}>
          <Inline gap="12px 32px">
            <Field label={t("language")}>
              <SegmentedControl<Locale>
                value={locale.value}
                options={Object.entries(LANGUAGES).map(([value, label]) => ({
                  value: value as Locale,
                  label: <span lang={value}>{label}</span>,
                }))}
                onChange={(value) => locale.set(value)}
              />
            </Field>
            <Field label={t("theme")}>
              <SegmentedControl
                value={useObservable(themeChoice)}
                options={THEME_CHOICES.map((value) => ({ value, label: t(value) }))}
                onChange={(value) => themeChoice.set(value)}
              />
            </Field>
          </Inline>
        </Card>
        <ModelSettings />
        <BridgeCard />
        <Card title={t("host")}>
          <KeyValue
            items={[
              { label: t("version"), value: host?.version },
              { label: t("data"), value: <code>{host?.data_folder}</code> },
            ]}
          />
        </Card>
      </div>
    </View>
  );
}
