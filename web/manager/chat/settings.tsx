import { useLayoutEffect, useState } from "preact/hooks";
import {
  Alert,
  Button,
  Card,
  Field,
  Form,
  FormActions,
  FormSection,
  Grid,
  Inline,
  Input,
  type Loose,
  NumberInput,
  PasswordInput,
  Select,
  showToast,
  Switch,
  Textarea,
} from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import { word } from "../../kit/words.ts";
import type { ChatReply, ChatSettings } from "../../replies.ts";
import { api } from "../core/api.ts";
import { useDraft } from "../core/drafts.ts";
import { connection, hostInfo } from "../core/events.ts";
import { useObservable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { Problem } from "../ui/output.tsx";
import { Loaded } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { t } from "./words.ts";

const SETTINGS = "/api/chat/settings";
const LIMITS = ["context_tokens", "timeout_seconds", "unprompted_per_hour"] as const;

/** Local servers start with a small context, and drop or refuse what does not fit. */
const PRESETS = [
  { label: "Ollama", url: "http://127.0.0.1:11434/v1", context_tokens: 4000 },
  { label: "llama.cpp", url: "http://127.0.0.1:8080/v1", context_tokens: 4000 },
  { label: "LM Studio", url: "http://127.0.0.1:1234/v1", context_tokens: 4000 },
  { label: "OpenAI", url: "https://api.openai.com/v1" },
  { label: "Anthropic", url: "https://api.anthropic.com/v1" },
  { label: "Google Gemini", url: "https://generativelanguage.googleapis.com/v1beta/openai" },
  { label: "OpenRouter", url: "https://openrouter.ai/api/v1" },
  { label: "DeepSeek", url: "https://api.deepseek.com/v1" },
  { label: "Qwen (阿里云百炼)", url: "https://dashscope.aliyuncs.com/compatible-mode/v1" },
];

type Changes = Record<string, Loose>;

/** How a test or a save of these `changes` went. With neither reply nor error, it is under way. */
interface Outcome {
  changes: Changes;
  reply?: string;
  error?: unknown;
}

const NO_CHANGES: Changes = {};

function outside(value: Loose, min: number, max: number): string | false {
  const range = { min: min.toLocaleString("en"), max: max.toLocaleString("en") };
  return !(Number.isInteger(value) && min <= value && value <= max) && t("wholeNumber", range);
}

/** What the host would refuse, said beside the field. */
function faultsOf(values: Changes): Record<string, string | false> {
  const { url, timeout_seconds } = values;
  return {
    url: !!url && !/^https?:$/.test(URL.parse(url)?.protocol ?? "") && t("badUrl"),
    character: !values.character.trim() && word("required"),
    user: !values.user.trim() && word("required"),
    context_tokens: outside(values.context_tokens, 2000, 2_000_000),
    timeout_seconds: !(timeout_seconds > 0 && timeout_seconds <= 3600) &&
      t("seconds", { max: "3,600" }),
    unprompted_per_hour: outside(values.unprompted_per_hour, 0, 3600),
  };
}

export function ModelSettings() {
  const saved = useResource<ChatSettings>(SETTINGS, useObservable(hostInfo));
  return (
    <Card title={t("model")}>
      <Loaded from={saved}>{(data) => <SettingsForm saved={data} reload={saved.reload} />}</Loaded>
    </Card>
  );
}

function SettingsForm({ saved, reload }: { saved: ChatSettings; reload: () => Promise<void> }) {
  const [changes = NO_CHANGES, setChanges] = useDraft<Changes>(["model"]);
  const [latest, setOutcome] = useState<Outcome>();
  const [showsFaults, setShowsFaults] = useState(false);
  const outcome = latest?.changes === changes ? latest : undefined;
  const isTesting = outcome && outcome.reply === undefined && !outcome.error;
  const values: Changes = { ...saved, ...changes };
  const faults = faultsOf(values);
  const errorAt = (name: string) => showsFaults && faults[name];
  // A failure from while the host was away says nothing once it is back.
  useLayoutEffect(
    () => connection.listen((state) => state === "open" && setOutcome(undefined)),
    [],
  );
  // The host drops the saved key when the server changes.
  const keepsKey = saved.has_key && changes.key === undefined &&
    (saved.locked.key || URL.parse(values.url)?.origin === URL.parse(saved.url)?.origin);

  const change = (more: Changes) => setChanges((held) => ({ ...held, ...more }));
  const control = (name: string) => ({
    value: values[name],
    disabled: name in saved.locked,
    onChange: (value: unknown) => change({ [name]: value }),
  });
  const lock = (name: string) =>
    saved.locked[name] && t("locked", { variable: saved.locked[name] });

  function choosePreset(url: string) {
    const context_tokens = PRESETS.find((preset) => preset.url === url)?.context_tokens ?? 16000;
    change({ url, context_tokens, key: undefined });
  }

  /** An answer that comes after a later attempt has begun is dropped. */
  const conclude = (result: Partial<Outcome>) =>
    setOutcome((held) => held && held.changes !== changes ? held : { changes, ...result });

  function isSound(): boolean {
    const hasFaults = Object.values(faults).some(Boolean);
    setShowsFaults(hasFaults);
    return !hasFaults;
  }

  function test() {
    if (!isSound()) return;
    setOutcome({ changes });
    api.post<ChatReply>(`${SETTINGS}/test`, changes).then(conclude, (error) => conclude({ error }));
  }

  const [save] = useSingleAction(async () => {
    if (!isSound()) return;
    try {
      await api.patch(SETTINGS, changes);
    } catch (error) {
      return setOutcome({ changes, error });
    }
    await reload();
    setChanges((held) => held === changes ? undefined : held);
    showToast(common("saved"), "success");
  });

  return (
    <Form onSubmit={save}>
      <Grid>
        <Field label={t("provider")}>
          <Select
            value={PRESETS.some(({ url }) => url === values.url) ? values.url : ""}
            options={[
              ...PRESETS.map(({ label, url }) => ({ label, value: url })),
              { label: t("otherProvider"), value: "" },
            ]}
            disabled={"url" in saved.locked}
            onChange={choosePreset}
          />
        </Field>
        <Field label={t("url")} help={lock("url")} error={errorAt("url")}>
          <Input type="url" placeholder="https://…/v1" {...control("url")} />
        </Field>
        <Field label={t("modelName")} help={lock("model")}>
          <Input spellcheck={false} {...control("model")} />
        </Field>
        <Field label={t("key")} help={lock("key") ?? t("keyHelp")}>
          <PasswordInput
            {...control("key")}
            autocomplete="new-password"
            placeholder={keepsKey ? t("keySaved") : ""}
            onChange={(key) => change({ key: key || undefined })}
          />
        </Field>
      </Grid>
      <Inline gap="8px 24px">
        <Switch label={t("vision")} {...control("vision")} />
        <Switch label={t("tools")} {...control("tools")} />
        {keepsKey && !saved.locked.key && (
          <Button
            tone="default"
            size="sm"
            onClick={() => change({ key: "" })}
          >
            {t("forgetKey")}
          </Button>
        )}
      </Inline>
      <FormSection title={t("companion")}>
        <Grid>
          {(["character", "user"] as const).map((name) => (
            <Field key={name} label={t(name)} error={errorAt(name)}>
              <Input maxLength={64} {...control(name)} />
            </Field>
          ))}
        </Grid>
        <Field label={t("persona")}>
          <Textarea rows={3} {...control("persona")} />
        </Field>
      </FormSection>
      <FormSection title={t("limits")}>
        <Grid cols={3}>
          {LIMITS.map((name) => (
            <Field key={name} label={t(name)} error={errorAt(name)}>
              <NumberInput min={0} {...control(name)} />
            </Field>
          ))}
        </Grid>
      </FormSection>
      {isTesting && <Alert>{t("testing")}</Alert>}
      {outcome?.reply !== undefined && (
        <Alert tone="success">{t("connected", { reply: outcome.reply })}</Alert>
      )}
      {!!outcome?.error && <Problem error={outcome.error} />}
      <FormActions>
        <Button
          tone="default"
          disabled={!(values.url && values.model) || isTesting}
          onClick={test}
        >
          {t("test")}
        </Button>
        <Button type="submit" look="solid" disabled={!Object.keys(changes).length}>
          {common("save")}
        </Button>
        {changes !== NO_CHANGES && (
          <Button
            tone="default"
            look="ghost"
            onClick={() => setChanges(undefined)}
          >
            {t("discard")}
          </Button>
        )}
      </FormActions>
    </Form>
  );
}
