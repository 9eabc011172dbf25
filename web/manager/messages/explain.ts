/** The host writes in English. This puts what it says into the viewer's language. */

import { messageOf } from "../../kit/common.ts";
import type { Phrase } from "../../replies.ts";
import { locale } from "../core/i18n.ts";
import { BY_CODE } from "./codes.ts";
import { BY_PHRASE } from "./phrases.ts";

/** English is null where the host's own message is the best one. */
export type Sentence = readonly [english: string | null, japanese: string, chinese: string];

/** An error, a problem or a warning. Without a known code or a phrase, it is shown as it is. */
export interface HostMessage {
  message: string;
  code?: string;
  phrase?: Phrase | null;
}

/** The phrases of the texts in a reply, by their English. */
export type Phrases = Record<string, Phrase>;

interface Explained {
  text: string;
  /** The host's message, unless `text` is that. */
  detail?: string;
  /** Whether `text` tells the cause without `detail`. */
  isWhole: boolean;
}

const COLUMNS = { "en": 0, "ja": 1, "zh-CN": 2 } as const;

/** The sentence in the viewer's language, with a value for each `{name}`. */
export function fill(sentence: Sentence, value: (name: string) => string | undefined) {
  let isComplete = true;
  const text = sentence[COLUMNS[locale.value]]?.replace(/\{(\w+)\}/g, (_, name) => {
    const given = value(name);
    isComplete &&= given !== undefined;
    return given ?? "";
  });
  return isComplete ? text : undefined;
}

function translate({ key, values }: Phrase): string | undefined {
  // A page that was left open may be older than the host.
  return BY_PHRASE[key] && fill(BY_PHRASE[key], (name) => {
    const value = values[name];
    return typeof value === "object" ? translate(value) : value;
  });
}

function isKnown(code: string): code is keyof typeof BY_CODE {
  return Object.hasOwn(BY_CODE, code);
}

export function asWarning(warning: string | HostMessage, phrases?: Phrases): HostMessage {
  const { message, code = "", phrase = phrases?.[message] } = asMessage(warning);
  return { message, phrase, code: isKnown(code) ? code : "warning" };
}

export function asMessage(thrown: unknown): HostMessage {
  const { code, phrase } = Object(thrown);
  return { message: messageOf(thrown), code, phrase };
}

export function explain({ message, code = "", phrase }: HostMessage): Explained {
  const whole = phrase && translate(phrase);
  if (whole) return { text: whole, detail: message, isWhole: true };
  const general = isKnown(code) && fill(BY_CODE[code], () => undefined);
  if (general) return { text: general, detail: message, isWhole: false };
  return { text: message, isWhole: true };
}

/** For a place that takes only text, such as a toast or a field. Elsewhere, use `Problem`. */
export function errorText(thrown: unknown): string {
  const { text, detail, isWhole } = explain(asMessage(thrown));
  return isWhole ? text : `${text}\n${detail}`;
}
