/** Describes one MCP server, saved or new. */

import {
  Button,
  Field,
  Form,
  FormActions,
  Grid,
  Input,
  PasswordInput,
  SegmentedControl,
  Switch,
  Textarea,
} from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { McpServer, ServerEntry } from "../../replies.ts";
import { type Changes, useSettingsForm } from "../forms/settings-form.tsx";
import { api, path } from "../core/api.ts";
import { discardDrafts } from "../core/drafts.ts";
import { Problem } from "../ui/output.tsx";
import { common } from "../ui/words.ts";
import { t } from "./words.ts";

/** A table that is typed as one pair on each line. */
const TABLES = {
  env: { separator: "=", pair: /^([^=\s]+)\s*=\s*(.*)$/, form: "NAME=value" },
  headers: { separator: ": ", pair: /^([\w-]+)\s*:\s*(.*)$/, form: "Name: value" },
};
type TableName = keyof typeof TABLES;

const howToWrite = (name: TableName) => t("lines", { form: TABLES[name].form });
const linesOf = (text: string) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function textOf(entry: ServerEntry, name: TableName): string {
  const pairs = Object.entries(entry[name] ?? {});
  return pairs.map((pair) => pair.join(TABLES[name].separator)).join("\n");
}

/** Undefined if a line is no pair. */
function tableOf(values: Changes, name: TableName): Record<string, string> | undefined {
  const pairs = linesOf(values[name]).map((line) => TABLES[name].pair.exec(line)?.slice(1));
  return pairs.every(Boolean) ? Object.fromEntries(pairs as string[][]) : undefined;
}

function fieldsOf(name: string, entry: ServerEntry): Changes {
  return {
    name,
    kind: entry.url && !entry.command ? "remote" : "local",
    command: entry.command ?? "",
    args: (entry.args ?? []).join("\n"),
    env: textOf(entry, "env"),
    cwd: entry.cwd ?? "",
    url: entry.url ?? "",
    headers: textOf(entry, "headers"),
    clientId: entry.oauth?.clientId ?? "",
    clientSecret: entry.oauth?.clientSecret ?? "",
    enabled: !entry.disabled,
  };
}

/** A list or table that has not been touched stays as it is, even if lines cannot hold it. */
function entryOf(saved: ServerEntry, values: Changes, changes: Changes): ServerEntry {
  const table = (name: TableName) => name in changes ? tableOf(values, name) : saved[name];
  const text = (name: string): string => values[name].trim();
  const disabled = !values.enabled;
  if (values.kind === "local") {
    const args = "args" in changes ? linesOf(values.args) : saved.args;
    return { command: text("command"), args, env: table("env"), cwd: text("cwd"), disabled };
  }
  return {
    type: text("url") === saved.url ? saved.type : undefined,
    url: text("url"),
    headers: table("headers"),
    oauth: { ...saved.oauth, clientId: text("clientId"), clientSecret: text("clientSecret") },
    disabled,
  };
}

interface Props {
  saved?: McpServer;
  takenNames: string[];
  onClose: () => unknown;
}

export function ServerForm({ saved, takenNames, onClose }: Props) {
  const key = ["mcp server", saved?.name ?? ""];
  const entry = saved?.entry ?? {};
  const fields = fieldsOf(saved?.name ?? "", entry);
  const form = useSettingsForm({
    key,
    saved: fields,
    faultsOf(values) {
      const name = values.name.trim();
      const isLocal = values.kind === "local";
      const badLines = (table: TableName) =>
        values[table] !== fields[table] && !tableOf(values, table) && howToWrite(table);
      return {
        name: !saved && (name ? takenNames.includes(name) && t("nameTaken") : word("required")),
        command: isLocal && !values.command.trim() && word("required"),
        env: isLocal && badLines("env"),
        url: !isLocal && !/^\s*(https?:\/\/\S|\$\{)/i.test(values.url) && t("badUrl"),
        headers: !isLocal && badLines("headers"),
      };
    },
    async store(changes) {
      const values = { ...fields, ...changes };
      const edited = entryOf(entry, values, changes);
      if (saved) await api.put(path`/api/mcp-servers/${saved.name}`, edited);
      else await api.post("/api/mcp-servers", { name: values.name.trim(), entry: edited });
      await onClose();
    },
  });
  const { values, outcome, control, errorAt } = form;
  const line = (name: "command" | "cwd" | "url" | "clientId", placeholder = "", help?: string) => (
    <Field label={t(name)} help={help} error={errorAt(name)}>
      <Input spellcheck={false} autocapitalize="off" placeholder={placeholder} {...control(name)} />
    </Field>
  );
  const lines = (name: TableName | "args", help: string) => (
    <Field label={t(name)} help={help} error={errorAt(name)}>
      <Textarea rows={3} spellcheck={false} autocapitalize="off" {...control(name)} />
    </Field>
  );

  function cancel() {
    discardDrafts(key);
    onClose();
  }

  return (
    <Form onSubmit={form.save}>
      <Grid>
        <Field label={common("name")} error={errorAt("name")}>
          <Input maxLength={64} {...control("name")} disabled={!!saved} />
        </Field>
        <Field label={t("kind")}>
          <SegmentedControl
            {...control("kind")}
            options={(["local", "remote"] as const).map((value) => ({ value, label: t(value) }))}
          />
        </Field>
      </Grid>
      {values.kind === "local"
        ? (
          <>
            {line("command", "uvx", t("commandHelp"))}
            {lines("args", t("argsHelp"))}
            {lines("env", howToWrite("env"))}
            {line("cwd")}
          </>
        )
        : (
          <>
            {line("url", "https://…/mcp")}
            {lines("headers", howToWrite("headers"))}
            <details class="more" open={!!fields.clientId}>
              <summary>{t("oauth")}</summary>
              <Grid>
                {line("clientId")}
                <Field label={t("clientSecret")}>
                  <PasswordInput autocomplete="new-password" {...control("clientSecret")} />
                </Field>
              </Grid>
            </details>
          </>
        )}
      {JSON.stringify(values).includes("[hidden ") && <p class="note">{t("hidden")}</p>}
      <Switch label={t("enabled")} {...control("enabled")} />
      {!!outcome?.error && <Problem error={outcome.error} />}
      <FormActions>
        <Button type="submit" look="solid">{common("save")}</Button>
        <Button tone="default" look="ghost" onClick={cancel}>{word("cancel")}</Button>
      </FormActions>
    </Form>
  );
}
