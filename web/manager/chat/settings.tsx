import { useState } from "preact/hooks";
import { messageOf } from "../../kit/common.ts";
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
  type Tone,
} from "../../kit/index.ts";
import type { ChatReply, ChatSettings } from "../../replies.ts";
import { api } from "../core/api.ts";
import { useResource } from "../core/resource.ts";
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

export function ModelSettings() {
  const saved = useResource<ChatSettings>(SETTINGS);
  return (
    <Card title={t("model")}>
      <Loaded from={saved}>{(data) => <SettingsForm saved={data} reload={saved.reload} />}</Loaded>
    </Card>
  );
}

function SettingsForm({ saved, reload }: { saved: ChatSettings; reload: () => Promise<void> }) {
  const [changes, setChanges] = useState<Changes>({});
  const [outcome, setOutcome] = useState<{ tone: Tone; message: string }>();
  const values: Changes = { ...saved, ...changes };
  // The host drops the saved key when the server changes.
  const keepsKey = saved.has_key && changes.key === undefined &&
    (saved.locked.key || URL.parse(values.url)?.origin === URL.parse(saved.url)?.origin);

  function change(more: Changes) {
    setChanges({ ...changes, ...more });
    setOutcome(undefined);
  }
  const control = (name: string) => ({
    value: values[name],
    disabled: name in saved.locked,
    onChange: (value: unknown) => change({ [name]: value }),
  });
  const lock = (name: string) =>
    saved.locked[name] && t("locked", { variable: saved.locked[name] });
  const showFailure = (error: unknown) => setOutcome({ tone: "danger", message: messageOf(error) });

  function choosePreset(url: string) {
    const context_tokens = PRESETS.find((preset) => preset.url === url)?.context_tokens ?? 16000;
    change({ url, context_tokens, key: undefined });
  }

  async function test() {
    setOutcome({ tone: "info", message: t("testing") });
    const { reply } = await api.post<ChatReply>(`${SETTINGS}/test`, changes);
    setOutcome({ tone: "success", message: t("connected", { reply }) });
  }

  async function save() {
    await api.patch(SETTINGS, changes);
    await reload();
    setChanges({});
    setOutcome(undefined);
    showToast(common("saved"), "success");
  }

  return (
    <Form onSubmit={() => save().catch(showFailure)}>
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
        <Field label={t("url")} help={lock("url")}>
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
            <Field key={name} label={t(name)}>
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
            <Field key={name} label={t(name)}>
              <NumberInput min={0} {...control(name)} />
            </Field>
          ))}
        </Grid>
      </FormSection>
      {outcome && <Alert {...outcome} />}
      <FormActions>
        <Button
          tone="default"
          disabled={!(values.url && values.model) || outcome?.tone === "info"}
          onClick={() => test().catch(showFailure)}
        >
          {t("test")}
        </Button>
        <Button type="submit" look="solid" disabled={!Object.keys(changes).length}>
          {common("save")}
        </Button>
      </FormActions>
    </Form>
  );
}
