/** The host's routes for one surface. */

import type { HostedContext, HostedSurface } from "../kit/panel/types.ts";
import type { PageAccess, SurfaceSource } from "../replies.ts";
import { preparePages } from "./handover.ts";
import { request } from "./request.ts";

export class SurfaceClient {
  constructor(
    readonly pluginId: string,
    readonly surface: HostedSurface,
    readonly locale: string,
  ) {}

  source(): Promise<SurfaceSource> {
    return this.#request(`hosted-ui/source?${this.#query()}`);
  }

  context(signal?: AbortSignal): Promise<HostedContext> {
    return this.#request(`hosted-ui/context?${this.#query()}`, signal);
  }

  /** The address of a static surface, on its plugin's own origin, which is then ready for it. */
  async page(): Promise<PageAccess & { url: URL }> {
    const access = await preparePages(this.pluginId);
    const url = new URL(this.surface.url!, access.origin);
    url.searchParams.set("locale", this.locale);
    return { ...access, url };
  }

  call(actionId: string, args: object, signal: AbortSignal): Promise<unknown> {
    const { kind, id } = this.surface;
    const body = { args, kind, surface_id: id, locale: this.locale };
    return this.#request(`hosted-ui/action/${encodeURIComponent(actionId)}`, signal, body);
  }

  #query(): URLSearchParams {
    const { kind, id } = this.surface;
    return new URLSearchParams({ kind, id, locale: this.locale });
  }

  async #request<Reply>(path: string, signal?: AbortSignal, body?: object): Promise<Reply> {
    const url = `/plugin/${encodeURIComponent(this.pluginId)}/${path}`;
    return (await request(body ? "POST" : "GET", url, body, signal)).json();
  }
}
