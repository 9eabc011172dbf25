/** Plugins' cards in the chat, and their views beside it. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import { useAsync } from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { CardButton, CardEvent, CardFeedback, CardMarkup } from "../../replies.ts";
import { request } from "../../surface/request.ts";
import { hasNetwork } from "../access/rights.ts";
import { api, orToast, path } from "../core/api.ts";
import { locale } from "../core/i18n.ts";
import { useObservable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { Link } from "../core/router.tsx";
import { asMessage, type HostMessage } from "../messages/explain.ts";
import { takesCalls, usePlugin } from "../plugins/control.ts";
import { IconButton } from "../ui/icon.tsx";
import { Problem } from "../ui/output.tsx";
import { memo } from "../ui/memo.tsx";
import { CardFrame } from "./card-frame.tsx";
import { t } from "./words.ts";

function addressOf({ plugin_id, id }: CardEvent): string {
  return path`/api/chat/cards/${plugin_id}/${id}`;
}

/** A frame is costly, so a card is its summary until it has come into sight. */
function useHasBeenInSight() {
  const element = useRef<HTMLDivElement>(null);
  const [hasBeen, setHasBeen] = useState(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) setHasBeen(true);
    });
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return [element, hasBeen] as const;
}

/** The markup with its images. While newer images load, it is the markup before. */
function useMarkup(card: CardEvent, isWanted: boolean) {
  const { data } = useResource<CardMarkup>(isWanted ? addressOf(card) : undefined, card.revision);
  const wanted = JSON.stringify(data?.images ?? {});
  const { data: loaded } = useAsync(async () => {
    const images: Record<string, Blob> = {};
    await Promise.allSettled( // One that the chat no longer has shows as a broken image.
      Object.entries(data?.images ?? {}).map(async ([id, url]) => {
        images[id] = await (await request("GET", url)).blob();
      }),
    );
    return { wanted, images };
  }, [wanted]);
  const whole = useRef<Omit<CardMarkup, "images"> & { images: Record<string, Blob> }>(undefined);
  if (data && loaded?.wanted === wanted) whole.current = { ...data, images: loaded.images };
  return whole.current;
}

/** The plugin's own words are for the user, and need no sentence of the host's above them. */
function asFailure(error: unknown): HostMessage {
  const { message, code } = asMessage(error);
  return code === "PLUGIN_UI_ACTION_FAILED" ? { message } : { message, code };
}

function useButtons(card: CardEvent) {
  const [busy, setBusy] = useState<string[]>([]);
  const [feedback, setFeedback] = useState<{ said?: string; failure?: HostMessage }>({});
  const language = useObservable(locale);

  async function isConfirmed(key: string): Promise<boolean> {
    const { label, tone, confirm } = await api.get<CardButton>(
      addressOf(card) + path`/button?key=${key}&locale=${language}`,
    );
    const message = typeof confirm === "string" ? confirm : word("confirmQuestion");
    return !confirm ||
      askToConfirm({ title: label, message, tone: tone === "danger" ? tone : undefined });
  }

  async function press(key: string, revision: number) {
    setBusy((keys) => [...keys, key]);
    setFeedback({});
    try {
      if (await isConfirmed(key)) {
        const reply = await api.post<CardFeedback>(`${addressOf(card)}/press`, { key, revision });
        setFeedback({ said: reply.message });
      }
    } catch (error) {
      setFeedback({ failure: asFailure(error) });
    }
    setBusy((keys) => keys.filter((each) => each !== key));
  }
  return { busy, press, ...feedback };
}

export function PluginCard({ card }: { card: CardEvent }) {
  const [element, hasBeenInSight] = useHasBeenInSight();
  const markup = useMarkup(card, hasBeenInSight);
  const { busy, press, said, failure } = useButtons(card);
  const plugin = usePlugin(card.plugin_id);
  const isAvailable = !!plugin && takesCalls(plugin);
  const isOnline = !!plugin && hasNetwork(plugin);
  return (
    <div ref={element} class="chat-card">
      {markup
        ? (
          <CardFrame
            key={isOnline}
            title={card.summary || card.title || card.plugin_id}
            content={{ ...markup, isOnline, disabled: !isAvailable || busy }}
            onPress={press}
          />
        )
        : <p class="chat-text">{card.summary}</p>}
      {!isAvailable && markup?.html.includes("data-neko-action") && (
        <p class="note">{t("cardOfStopped", { name: card.plugin_id })}</p>
      )}
      <p class="note" role="status">{said}</p>
      {failure && <Problem {...failure} />}
    </div>
  );
}

const SideView = memo(({ view }: { view: CardEvent }) => (
  <section class="chat-item" aria-label={view.title}>
    <header class="note">
      <b class="one-line">{view.title}</b>
      <Link href={path`/plugins/${view.plugin_id}`}>{view.plugin_id}</Link>
      <IconButton
        icon="close"
        label={t("closeView", { title: view.title })}
        onClick={() =>
          orToast(request("DELETE", addressOf(view)))}
      />
    </header>
    <PluginCard card={view} />
  </section>
));

export function SideViews({ cards }: { cards: Iterable<CardEvent> }) {
  const views = [...cards].filter((card) => card.is_view);
  if (!views.length) return null;
  return (
    <aside class="chat-views" aria-label={t("views")}>
      {views.map((view) => <SideView key={view.id} view={view} />)}
    </aside>
  );
}
