import { remembered } from "./observable.ts";

export const LANGUAGES = { "en": "English", "ja": "日本語", "zh-CN": "简体中文" } as const;
export type Locale = keyof typeof LANGUAGES;

const LOCALES = Object.keys(LANGUAGES) as Locale[];

function browserLocale(): Locale {
  const known = navigator.languages.map((tag) =>
    LOCALES.find((locale) => locale.slice(0, 2) === tag.split("-")[0])
  );
  return known.find(Boolean) ?? "en";
}

/** The whole page is rendered afresh when it changes. */
export const locale = remembered("locale", LOCALES, browserLocale());

/** False while it is only the browser's language. */
export function isLocaleChosen(): boolean {
  return localStorage.getItem("nekohost.locale") !== null;
}

document.documentElement.lang = locale.value;
locale.listen((value) => document.documentElement.lang = value);

/** Text that a plugin gave either plainly or as a table by language. */
export function localized(text: unknown): string {
  if (!text || typeof text !== "object") return String(text ?? "");
  const table = text as Record<string, unknown>;
  const keys = [locale.value, locale.value.slice(0, 2), "default", "en", ...Object.keys(table)];
  return String(keys.map((key) => table[key]).find(Boolean) ?? "");
}
