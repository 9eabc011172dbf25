import { panel } from "./surface-data.ts";
import type { Translate } from "./types.ts";

/** The plugin's text for `key` in the viewer's language, with `{name}` placeholders filled. */
export const t: Translate = (key, params) => {
  const { locale, default_locale: fallback, messages } = panel.data.i18n;
  const base = (tag: string) => tag.split(/[-_]/)[0]!;
  const chinese = base(locale) === "zh" ? ["zh-CN"] : [];
  const text = [locale, base(locale), ...chinese, fallback, base(fallback), "en"]
    .map((tag) => messages[tag]?.[key])
    .find((message) => typeof message === "string");
  return String(text ?? params?.defaultValue ?? key).replace(
    /\{\{\s*(\w+)\s*\}\}|\{(\w+)\}/g,
    (placeholder, doubled, single) => String(params?.[doubled ?? single] ?? placeholder),
  );
};

export function useI18n(): { t: Translate; locale: string } {
  return { t, locale: panel.data.locale };
}
