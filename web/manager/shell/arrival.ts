/**
 * What happens before the manager is shown. A navigation cannot carry the session, so the host
 * sends this page, which may only have to pass the browser on.
 */

import { showToast } from "../../kit/index.ts";
import { isSandboxed, keyNote, preparePages } from "../../surface/handover.ts";
import { HostError } from "../../surface/request.ts";
import { signed } from "../../surface/signed.ts";
import { locale } from "../core/i18n.ts";
import { navigate } from "../core/router.tsx";

const here = new URL(location.href);

/** Whether the browser came by a sign-in link. If it is signed out, that link was no good. */
export const cameByLink = here.pathname === "/" &&
  (here.searchParams.has("token") || here.searchParams.has("code"));

async function destination(): Promise<string | undefined> {
  if ("standsIn" in document.documentElement.dataset) return await signed(here.href);
  const page = here.hash.slice(1);
  const pluginId = here.pathname === "/open-page" && page.match(/^\/plugin\/([^/]+)\/ui\//)?.[1];
  if (!pluginId) return;
  const access = await preparePages(decodeURIComponent(pluginId));
  if (!isSandboxed(access)) return access.origin + page;
  const url = new URL(page, access.origin);
  // With ".." in the path, the key would go to another plugin's page.
  if (!url.pathname.startsWith(`/plugin/${pluginId}/ui/`)) return;
  url.hash = keyNote(access, { hash: url.hash, locale: locale.value });
  return url.href;
}

export async function arrive(): Promise<void> {
  if (cameByLink) {
    for (const name of ["token", "code"]) here.searchParams.delete(name);
    return navigate(here.href, { replace: true });
  }
  // While this frame's document is open, the browser does not report the tab as loaded.
  const hold = document.head.appendChild(document.createElement("iframe"));
  hold.contentDocument!.open();
  try {
    const address = await destination();
    if (address) await new Promise(() => location.replace(address));
  } catch (error) {
    if (!(error instanceof HostError && error.status === 401)) {
      showToast(error as Error, { tone: "danger", timeout: 0 });
    }
  } finally {
    hold.remove();
  }
}
