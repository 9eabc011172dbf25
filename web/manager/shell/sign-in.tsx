import { useLayoutEffect, useState } from "preact/hooks";
import {
  Alert,
  Button,
  Card,
  CodeBlock,
  Field,
  Form,
  PasswordInput,
  Text,
} from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { SignInLink } from "../../replies.ts";
import { type HostError, request } from "../../surface/request.ts";
import { keepSession, onSignIn, session } from "../../surface/session.ts";
import { useTitle } from "../core/router.tsx";
import { errorText } from "../messages/explain.ts";
import { Logo } from "../ui/icon.tsx";
import { cameByLink } from "./arrival.ts";

const t = words({
  title: ["Sign in to nekohost", "nekohost にサインイン", "登录 nekohost"],
  advice: [
    "Run this in a terminal of the host's machine:",
    "ホストが動いているマシンのターミナルで次を実行してください:",
    "请在主机所在机器的终端中运行：",
  ],
  spent: [
    "That link no longer works. Each works once, within ten minutes.",
    "このリンクは無効です。リンクは 10 分以内に 1 回だけ使えます。",
    "该链接已失效。每个链接只能在十分钟内使用一次。",
  ],
  token: [
    "Or paste a sign-in link, or the token",
    "またはサインイン用のリンクかトークンを貼り付け",
    "或粘贴登录链接或令牌",
  ],
  where: [
    "The token is in the file nekohost/token of the data folder, unless NEKOHOST_TOKEN sets it.",
    "NEKOHOST_TOKEN を設定していなければ、トークンはデータフォルダーの nekohost/token にあります。",
    "若未设置 NEKOHOST_TOKEN，令牌保存在数据文件夹的 nekohost/token 文件中。",
  ],
  signIn: ["Sign in", "サインイン", "登录"],
  wrong: [
    "That is not this host's token.",
    "このホストのトークンではありません。",
    "这不是此主机的令牌。",
  ],
});

/** The token goes in a header, since a proxy's log keeps addresses. */
async function linkFor(token: string): Promise<string> {
  const bytes = String.fromCharCode(...new TextEncoder().encode(token));
  const reply = await request("POST", "/api/sign-in-links", undefined, undefined, bytes);
  return `/${new URL((await reply.json() as SignInLink).url).search}`;
}

export function SignIn() {
  const [given, setGiven] = useState("");
  const [error, setError] = useState("");
  useTitle(t("signIn"));

  useLayoutEffect(() => onSignIn(() => location.reload()), []);

  async function submit() {
    // A link, alone or among the lines that the host printed around it.
    const [, code, inLink] = given.match(/\?(?:code=([\w-]+)|token=([\w.~%-]+))/) ?? [];
    try {
      const token = inLink ? decodeURIComponent(inLink) : given.trim();
      const reply = await request("GET", code ? `/?code=${code}` : await linkFor(token));
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      keepSession(page.documentElement.dataset.session ?? session());
      location.reload();
    } catch (refusal) {
      const { status } = refusal as HostError;
      setError(
        status !== 401 ? errorText(refusal) : t(code ? "spent" : "wrong"),
      );
    }
  }

  return (
    <main class="sign-in">
      <Logo />
      <h1 class="neko-page-title">{t("title")}</h1>
      <Card>
        {cameByLink && !error && <Alert tone="warning">{t("spent")}</Alert>}
        <Text>{t("advice")}</Text>
        <CodeBlock>nekohost open</CodeBlock>
        <Form onSubmit={submit}>
          <Field label={t("token")} help={t("where")} error={error}>
            <PasswordInput value={given} onChange={setGiven} autofocus />
          </Field>
          <Button type="submit" look="solid">{t("signIn")}</Button>
        </Form>
      </Card>
    </main>
  );
}
