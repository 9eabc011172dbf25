import { useState } from "preact/hooks";
import { Button, Card, CodeBlock, Field, Form, PasswordInput, Text } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { request } from "../../surface/request.ts";
import { path } from "../core/api.ts";
import { useTitle } from "../core/router.tsx";
import { Logo } from "../ui/icon.tsx";

const t = words({
  title: ["Sign in to nekohost", "nekohost にサインイン", "登录 nekohost"],
  advice: [
    "Open the link that the host printed in its terminal when it started:",
    "ホストの起動時にターミナルへ表示されたリンクを開いてください:",
    "请打开主机启动时在终端中显示的链接：",
  ],
  token: [
    "Or paste that link, or its token",
    "またはリンクかトークンを貼り付け",
    "或粘贴该链接或其中的令牌",
  ],
  where: [
    "The token is also in the file nekohost/token of the data folder, unless NEKOHOST_TOKEN sets it.",
    "NEKOHOST_TOKEN を設定していなければ、トークンはデータフォルダーの nekohost/token にもあります。",
    "若未设置 NEKOHOST_TOKEN，令牌也保存在数据文件夹的 nekohost/token 文件中。",
  ],
  signIn: ["Sign in", "サインイン", "登录"],
  wrong: [
    "That is not this host's token.",
    "このホストのトークンではありません。",
    "这不是此主机的令牌。",
  ],
});

export function SignIn() {
  const [given, setGiven] = useState("");
  const [error, setError] = useState("");
  useTitle(t("signIn"));

  function submit() {
    const token = URL.parse(given)?.searchParams.get("token") ?? given.trim();
    const here = new URL(location.href);
    here.searchParams.delete("token");
    here.hash = ""; // With one, the browser would not load the page again.
    request("GET", path`/?token=${token}`).then(
      () => location.replace(here),
      (refusal) => setError(refusal.status === 401 ? t("wrong") : refusal.message),
    );
  }

  return (
    <main class="sign-in">
      <Logo />
      <h1 class="neko-page-title">{t("title")}</h1>
      <Card>
        <Text>{t("advice")}</Text>
        <CodeBlock>{`nekohost is serving ${location.origin}/?token=…`}</CodeBlock>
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
