/** N.E.K.O's Market. The host contacts it only while this view is open. */

import { useEffect } from "preact/hooks";
import { Button, Card, EmptyState, StatusBadge, useDebounce } from "../../kit/index.ts";
import type { Listing, Listings, MarketPlugin, PluginOrigin } from "../../replies.ts";
import { path } from "../core/api.ts";
import { locale } from "../core/i18n.ts";
import { type Resource, useResource } from "../core/resource.ts";
import { Link, navigate, useQueryParameter, useTitle } from "../core/router.tsx";
import { offer } from "../plugins/installer.tsx";
import { Avatar } from "../plugins/identity.tsx";
import { SearchBox } from "../ui/filters.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { NotLoaded, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { AddressButton } from "./address.tsx";
import { checkForUpdates, UpdateButton, useOrigins } from "./updates.tsx";
import { t } from "./words.ts";

/** Longer than for a search on this machine, since each one is a request to the Market. */
const TYPING_MS = 400;
const RECHECK_MS = 60_000;

let checkedAt = 0;

interface ListingProps {
  listing: Listing;
  installed?: PluginOrigin;
}

export function DiscoverView() {
  const [query, setQuery] = useQueryParameter("q");
  const [page, setPage] = useQueryParameter("page", "1");
  const asked = useDebounce(path`/api/market?q=${query}&page=${page}`, TYPING_MS);
  const found = useResource<Listings>(asked);
  const installedAs = useInstalled();

  function search(text: string) {
    setQuery(text);
    setPage("1");
  }

  return (
    <View title={common("discover")} subtitle={t("about")} actions={<AddressButton />}>
      <div class="filters">
        <SearchBox label={t("search")} value={query} onChange={search} />
      </div>
      {!found.data && <MarketNotLoaded from={found} />}
      {found.data?.items.length === 0 && <EmptyState title={common("noMatch")} />}
      <div class="plugin-grid">
        {found.data?.items.map((listing) => (
          <ListingCard key={listing.id} listing={listing} installed={installedAs(listing)} />
        ))}
      </div>
      {found.data && <Pager {...found.data} onTurn={(to) => setPage(String(to))} />}
    </View>
  );
}

export function ListingView({ slug }: { slug: string }) {
  const found = useResource<MarketPlugin>(path`/api/market/${slug}`);
  const installedAs = useInstalled();
  useTitle(found.data?.listing.name ?? slug);
  if (!found.data) {
    return (
      <View title={slug}>
        <MarketNotLoaded from={found} />
      </View>
    );
  }
  const { listing, readme } = found.data;
  return (
    <div class="view">
      <header class="view-header plugin-header">
        <Avatar plugin={{ id: listing.slug, name: listing.name }} />
        <div class="view-heading">
          <h1 class="neko-page-title">{listing.name}</h1>
          <p class="neko-page-subtitle">{listing.description}</p>
        </div>
        <Action listing={listing} installed={installedAs(listing)} isMain />
      </header>
      <div class="neko-inline listing-facts">
        <span class="note">{factsOf(listing)} · {downloadsOf(listing)}</span>
        {listing.tags.map((tag) => <span key={tag} class="tag">{tag}</span>)}
        {listing.repository && (
          <a href={listing.repository} target="_blank" rel="noreferrer">{t("repository")}</a>
        )}
        <Link href="/discover">{t("back")}</Link>
      </div>
      <Card>
        {readme ? <Markdown text={readme} class="readme" /> : <p class="note">{t("noReadme")}</p>}
      </Card>
    </div>
  );
}

/** Gives the installed plugin that came from a listing. It also has their updates looked for. */
function useInstalled(): (listing: Listing) => PluginOrigin | undefined {
  const origins = [...useOrigins().values()];
  useEffect(() => {
    if (Date.now() - checkedAt < RECHECK_MS) return;
    checkedAt = Date.now();
    checkForUpdates("market").catch(() => {}); // The view's own request reports such a failure.
  }, []);
  return ({ id }) =>
    origins.find(({ origin }) => origin?.kind === "market" && origin.publisher === id);
}

function MarketNotLoaded({ from }: { from: Resource<unknown> }) {
  const isMissing = Object(from.error).status === 404;
  return <NotLoaded from={from} title={isMissing ? undefined : t("unavailable")} />;
}

const factsOf = ({ version, author }: Listing) => [version, author].filter(Boolean).join(" · ");
const downloadsOf = ({ downloads }: Listing) =>
  t("downloads", { count: downloads.toLocaleString(locale.value) });

function ListingCard({ listing, installed }: ListingProps) {
  const { slug, name } = listing;
  return (
    <article class="neko-card plugin-card listing-card" aria-label={name}>
      <header>
        <Avatar plugin={{ id: slug, name }} />
        <div class="min-w-0">
          <h2 class="neko-card-title one-line">
            <Link href={path`/discover/${slug}`}>{name}</Link>
          </h2>
          <div class="note one-line">{factsOf(listing)}</div>
        </div>
        {installed && <StatusBadge tone="success" label={t("installed")} />}
      </header>
      <p class="text-muted">{listing.description}</p>
      <footer>
        <span class="note">{downloadsOf(listing)}</span>
        <Action listing={listing} installed={installed} />
      </footer>
    </article>
  );
}

function Action({ listing, installed, isMain }: ListingProps & { isMain?: boolean }) {
  const { slug, name, version } = listing;
  const style = isMain ? { look: "solid" } as const : { size: "sm" } as const;
  if (installed?.update) {
    return <UpdateButton id={installed.plugin_id} name={name} to={installed.update} {...style} />;
  }
  if (installed) {
    const open = () => navigate(path`/plugins/${installed.plugin_id}`);
    return <Button {...style} tone="default" onClick={open}>{common("open")}</Button>;
  }
  if (!version) return <span class="note">{t("noRelease")}</span>;
  return (
    <Button
      {...style}
      aria-label={t("installNamed", { name })}
      onClick={() => offer({ name, source: `market:${slug}` })}
    >
      {t("install")}
    </Button>
  );
}

function Pager({ page, pages, onTurn }: Listings & { onTurn: (page: number) => void }) {
  if (pages < 2) return null;
  return (
    <div class="neko-inline pager">
      <Button tone="default" disabled={page < 2} onClick={() => onTurn(page - 1)}>
        {t("previous")}
      </Button>
      <span class="note">{t("page", { page, pages })}</span>
      <Button tone="default" disabled={page >= pages} onClick={() => onTurn(page + 1)}>
        {t("next")}
      </Button>
    </div>
  );
}
