/** Describes one model, saved or new, and tries it. */

import {
  Alert,
  Button,
  Field,
  Form,
  FormActions,
  FormSection,
  Grid,
  Inline,
  Input,
  NumberInput,
  PasswordInput,
  Select,
  Switch,
} from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { ChatReply, ModelView } from "../../replies.ts";
import { api, path } from "../core/api.ts";
import { Problem } from "../ui/output.tsx";
import { type Changes, useSettingsForm, wholeNumberFault } from "../forms/settings-form.tsx";
import { t } from "./words.ts";

/** Local servers start with a small context, and drop or refuse what does not fit. */
const PRESETS = [
  { label: "Ollama", url: "http://127.0.0.1:11434/v1", context_tokens: 4000 },
  { label: "llama.cpp", url: "http://127.0.0.1:8080/v1", context_tokens: 4000 },
  { label: "LM Studio", url: "http://127.0.0.1:1234/v1", context_tokens: 4000 },
  { label: "OpenAI", url: "https://api.openai.com/v1" },
  { label: "Anthropic", url: "https://api.anthropic.com/v1" },
  { label: "Google Gemini", url: "https://generativelanguage.googleapis.com/v1beta" },
  { label: "OpenRouter", url: "https://openrouter.ai/api/v1" },
  { label: "DeepSeek", url: "https://api.deepseek.com/v1" },
  { label: "Qwen (阿里云百炼)", url: "https://dashscope.aliyuncs.com/compatible-mode/v1" },
];

const PROTOCOLS = [
  { label: "OpenAI Chat Completions", value: "chat" },
  { label: "OpenAI Responses", value: "responses" },
  { label: "Anthropic Messages", value: "anthropic" },
  { label: "Gemini", value: "gemini" },
];

const NEW_MODEL: ModelView = {
  id: "",
  name: "",
  url: "",
  protocol: "auto",
  model: "",
  has_key: false,
  locked: {},
  vision: true,
  tools: true,
  context_tokens: 16000,
  timeout_seconds: 120,
};

export const titleOf = ({ name, model }: ModelView) => name || model || t("newModel");

function faultsOf({ url, model, context_tokens, timeout_seconds }: Changes) {
  return {
    url: !/^https?:$/.test(URL.parse(url)?.protocol ?? "") && t("badUrl"),
    model: !model.trim() && word("required"),
    context_tokens: wholeNumberFault(context_tokens, 2000, 2_000_000),
    timeout_seconds: !(timeout_seconds > 0 && timeout_seconds <= 3600) &&
      t("seconds", { max: "3,600" }),
  };
}

interface Props {
  saved?: ModelView;
  onSaved: (id: string) => Promise<void>;
}

export function ModelForm({ saved = NEW_MODEL, onSaved }: Props) {
  const route = saved.id ? path`/api/models/${saved.id}` : "/api/models";
  const form = useSettingsForm({
    key: ["model", saved.id],
    saved,
    faultsOf,
    async store(changes) {
      await onSaved((await (saved.id ? api.patch : api.post)<ModelView>(route, changes)).id);
    },
  });
  const { values, changes, outcome, change, control, errorAt } = form;
  const isTesting = outcome && outcome.reply === undefined && !outcome.error;
  // The host drops the saved key and protocol when the server changes.
  const hasMoved = !!saved.url && URL.parse(values.url)?.origin !== URL.parse(saved.url)?.origin;
  const keepsKey = saved.has_key && changes.key === undefined && (saved.locked.key || !hasMoved);
  const lock = (name: string) =>
    saved.locked[name] && t("locked", { variable: saved.locked[name] });

  function choosePreset(url: string) {
    const { context_tokens } = { ...NEW_MODEL, ...PRESETS.find((preset) => preset.url === url) };
    change({ url, context_tokens, protocol: "auto", key: undefined });
  }

  return (
    <Form onSubmit={form.save}>
      <FormSection title={titleOf(saved)}>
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
          <Field label={t("modelName")} help={lock("model")} error={errorAt("model")}>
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
          <Field label={t("label")}>
            <Input maxLength={64} placeholder={values.model} {...control("name")} />
          </Field>
          <Field label={t("protocol")}>
            <Select
              {...control("protocol")}
              value={changes.protocol ?? (hasMoved ? "auto" : saved.protocol)}
              options={[{ label: t("automatic"), value: "auto" }, ...PROTOCOLS]}
            />
          </Field>
          {(["context_tokens", "timeout_seconds"] as const).map((name) => (
            <Field key={name} label={t(name)} error={errorAt(name)}>
              <NumberInput min={0} {...control(name)} />
            </Field>
          ))}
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
      </FormSection>
      {isTesting && <Alert>{t("testing")}</Alert>}
      {outcome?.reply !== undefined && (
        <Alert tone="success">{t("connected", { reply: outcome.reply || "…" })}</Alert>
      )}
      {!!outcome?.error && <Problem error={outcome.error} />}
      <FormActions>
        <Button
          tone="default"
          disabled={!(values.url && values.model) || isTesting}
          onClick={() => form.test((changes) => api.post<ChatReply>(`${route}/test`, changes))}
        >
          {t("test")}
        </Button>
        {form.buttons(t("saveModel"))}
      </FormActions>
    </Form>
  );
}
