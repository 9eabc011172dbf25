import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { words } from "../../kit/words.ts";
import { Approvals } from "../access/approvals.tsx";
import { connect, connection, plugins } from "../core/events.ts";
import { locale } from "../core/i18n.ts";
import { isInChat } from "../core/inbox.ts";
import { useObservable } from "../core/observable.ts";
import { address, Link, segmentsOf } from "../core/router.tsx";
import { Installer } from "../plugins/installer.tsx";
import { Icon, IconButton, Logo } from "../ui/icon.tsx";
import { Loading } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { Notices, useUnread } from "./notices.tsx";
import { Palette } from "./palette.tsx";
import { Route, SECTIONS } from "./routes.tsx";
import { SignIn } from "./sign-in.tsx";
import "../core/theme.ts";

const t = words({
  skip: ["Skip to the content", "本文へ移動", "跳到正文"],
  unread: ["New messages", "新着メッセージ", "有新消息"],
  menu: ["Menu", "メニュー", "菜单"],
  lost: [
    "The host cannot be reached. Reconnecting…",
    "ホストに接続できません。再接続しています…",
    "无法连接到主机，正在重新连接…",
  ],
});

export function App() {
  const language = useObservable(locale);
  const signedOut = useObservable(connection, (state) => state === "signed-out");
  useLayoutEffect(() => connect(), []);
  if (signedOut) return <SignIn key={language} />;
  // A change of language renders the shell afresh, which an install under way must outlast.
  return (
    <>
      <Shell key={language} />
      <Installer />
    </>
  );
}

function Shell() {
  const url = useObservable(address);
  const lost = useObservable(connection, (state) => state === "lost");
  const ready = useObservable(plugins, Boolean);
  const segments = segmentsOf(url);
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => void main.current!.scrollTo(0, 0), [segments[0], segments[1]]);
  return (
    <div class="shell">
      <a class="skip-link" href="#main">{t("skip")}</a>
      <Sidebar section={segments[0] ?? "plugins"} />
      <main id="main" ref={main} tabIndex={-1}>
        {lost && <div class="connection-lost" data-tone="warning" role="status">{t("lost")}</div>}
        {ready ? <Route segments={segments} /> : <Loading />}
        {ready && segments[0] !== "chat" && <Approvals />}
      </main>
    </div>
  );
}

function Sidebar({ section }: { section: string }) {
  const [open, setOpen] = useState(false);
  const hasUnreadChat = useUnread().some(isInChat);
  useLayoutEffect(() => address.listen(() => setOpen(false)), []);
  return (
    <header class="sidebar" data-open={open}>
      <Link class="brand" href="/">
        <Logo />nekohost
      </Link>
      <Palette />
      <Notices />
      <IconButton
        icon={open ? "close" : "menu"}
        label={t("menu")}
        className="menu-toggle"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      />
      <nav aria-label={t("menu")}>
        {SECTIONS.map(({ id, href, icon }) => (
          <Link
            key={id}
            class="nav-link"
            href={href}
            aria-current={id === section ? "page" : undefined}
          >
            <Icon name={icon} />
            {common(id)}
            {id === "chat" && hasUnreadChat && (
              <span class="unread" role="img" aria-label={t("unread")} />
            )}
          </Link>
        ))}
      </nav>
    </header>
  );
}
