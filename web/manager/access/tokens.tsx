/** Named tokens for scripts and MCP clients. */

import { useState } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import {
  Alert,
  Button,
  Card,
  Checkbox,
  CheckboxGroup,
  CodeBlock,
  DataTable,
  Field,
  Form,
  Inline,
  Input,
  Stack,
  Text,
} from "../../kit/index.ts";
import { word, words } from "../../kit/words.ts";
import type { Token, TokenCreated, TokenList } from "../../replies.ts";
import type { HostError } from "../../surface/request.ts";
import { api, orToast, path } from "../core/api.ts";
import { formatTime } from "../core/format.ts";
import { usePolled } from "../core/resource.ts";
import { errorText } from "../messages/explain.ts";
import { usePlugins } from "../plugins/identity.tsx";
import { useCopy } from "../ui/use-copy.ts";
import { Loaded } from "../ui/view.tsx";
import { common } from "../ui/words.ts";

const t = words({
  title: ["Named tokens", "名前付きトークン", "命名令牌"],
  about: [
    "Give one to a script or an MCP client. It can call the plugins that you choose, and cannot manage the host.",
    "スクリプトや MCP クライアントに渡します。選んだプラグインを呼び出せますが、ホストの管理はできません。",
    "供脚本或 MCP 客户端使用。它可以调用你选择的插件，但不能管理主机。",
  ],
  mayCall: ["May call", "呼び出せるプラグイン", "可调用的插件"],
  every: ["Every plugin", "すべてのプラグイン", "所有插件"],
  everyLater: [
    "Every plugin, also those that you install later",
    "すべてのプラグイン（今後インストールするものを含む）",
    "所有插件（包括以后安装的）",
  ],
  bridge: ["Bridge to N.E.K.O", "N.E.K.O ブリッジ", "N.E.K.O 桥接"],
  add: ["New token", "新しいトークン", "新建令牌"],
  taken: ["A token already has this name.", "この名前は使用済みです。", "已有同名的令牌。"],
  badName: [
    "Use up to 64 letters and digits, with spaces, dots or hyphens between them.",
    "64 文字以内の文字と数字にしてください。間に空白、ドット、ハイフンを使えます。",
    "请使用不超过 64 个文字或数字，中间可用空格、点或连字符。",
  ],
  chooseOne: ["Choose a plugin.", "プラグインを選んでください。", "请选择插件。"],
  once: [
    "Copy the token {name} now. It is not shown again.",
    "トークン {name} を今すぐコピーしてください。再表示はできません。",
    "请立即复制令牌 {name}，它不会再次显示。",
  ],
  copied: ["Copied", "コピーしました", "已复制"],
  revoke: ["Revoke", "失効", "吊销"],
  question: ["Revoke {name}?", "{name} を失効させますか？", "要吊销 {name} 吗？"],
  effect: [
    "It stops working at once, and its unfinished runs are cancelled.",
    "直ちに使えなくなり、未完了の実行はキャンセルされます。",
    "它将立即失效，其未完成的运行会被取消。",
  ],
});

export function NamedTokens() {
  const list = usePolled<TokenList>("/api/tokens");
  const [isAdding, setAdding] = useState(false);
  const [made, setMade] = useState<TokenCreated>();

  async function revoke({ name }: Token) {
    const question = { title: t("question", { name }), message: t("effect") };
    if (!await askToConfirm({ ...question, tone: "danger", confirmLabel: t("revoke") })) return;
    await orToast(api.delete(path`/api/tokens/${name}`));
    if (made?.token.name === name) setMade(undefined);
    await list.reload();
  }

  function finish(created?: TokenCreated) {
    setAdding(false);
    setMade(created);
    list.reload();
  }

  const columns = [
    {
      key: "name",
      label: common("name"),
      render: ({ name, created_at }: Token) => (
        <div class="token-name">
          {name}
          <div class="note">{formatTime(created_at)}</div>
        </div>
      ),
    },
    { key: "plugins", label: t("mayCall"), render: (token: Token) => <TokenScope {...token} /> },
    {
      key: "revoke",
      label: t("revoke"),
      render: (token: Token) => (
        <Button tone="danger" size="sm" onClick={() => revoke(token)}>{t("revoke")}</Button>
      ),
    },
  ];
  return (
    <Card title={t("title")}>
      <Text>{t("about")}</Text>
      <Loaded from={list}>
        {({ tokens }) =>
          tokens.length > 0 && (
            <DataTable className="access-table" data={tokens} columns={columns} rowKey="name" />
          )}
      </Loaded>
      {made && <Secret {...made} onClose={() => setMade(undefined)} />}
      {isAdding && <TokenForm onDone={finish} />}
      {!isAdding && !made && (
        <Inline>
          <Button onClick={() => setAdding(true)}>{t("add")}</Button>
        </Inline>
      )}
    </Card>
  );
}

function TokenScope({ plugins, bridge }: Token) {
  const labels = [...plugins ?? [t("every")], ...bridge ? [t("bridge")] : []];
  return <div class="neko-inline">{labels.map((it) => <span key={it} class="tag">{it}</span>)}
  </div>;
}

function TokenForm({ onDone }: { onDone: (created?: TokenCreated) => void }) {
  const options = usePlugins().map(({ id, name }) => ({ value: id, label: name }));
  const [name, setName] = useState("");
  const [chosen, setChosen] = useState<string[]>([]);
  const [forAll, setForAll] = useState(false);
  const [faults, setFaults] = useState<{ name?: string; plugins?: string }>({});

  async function submit() {
    if (!forAll && !chosen.length) return setFaults({ plugins: t("chooseOne") });
    try {
      onDone(await api.post("/api/tokens", { name: name.trim(), plugins: forAll ? null : chosen }));
    } catch (error) {
      const known = ({ CONFLICT: "taken", VALIDATION_ERROR: "badName" } as const)[
        String((error as HostError).code)
      ];
      setFaults({ name: known ? t(known) : errorText(error) });
    }
  }

  return (
    <Form onSubmit={submit}>
      <Field label={common("name")} error={faults.name}>
        <Input value={name} onChange={setName} autofocus />
      </Field>
      <Checkbox label={t("everyLater")} checked={forAll} onChange={setForAll} />
      {!forAll && (
        <Field label={t("mayCall")} error={faults.plugins}>
          <CheckboxGroup value={chosen} options={options} onChange={setChosen} />
        </Field>
      )}
      <Inline>
        <Button type="submit" look="solid">{common("create")}</Button>
        <Button tone="default" onClick={() => onDone()}>{word("cancel")}</Button>
      </Inline>
    </Form>
  );
}

function Secret({ token, secret, onClose }: TokenCreated & { onClose: () => void }) {
  const { write, copied } = useCopy();
  return (
    <Stack>
      <Alert tone="success">{t("once", { name: token.name })}</Alert>
      <CodeBlock className="token-secret">{secret}</CodeBlock>
      <Inline>
        <Button look="solid" onClick={() => write(secret)}>
          {copied ? t("copied") : common("copy")}
        </Button>
        <Button tone="default" onClick={onClose}>{word("close")}</Button>
      </Inline>
    </Stack>
  );
}
