/** The host's routes for one surface. */

import type { HostedContext, HostedSurface } from "../kit/panel/types.ts";
import type { SurfaceSource, UiInfo } from "../replies.ts";
import { HostError, request } from "./request.ts";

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

  /** The address of a static surface, on the origin that is set apart for plugins' pages. */
  async pageUrl(): Promise<URL> {
    const info = await this.#request<UiInfo>("ui-info");
    const path = this.surface.url ?? info.ui_path;
    if (!path) throw new HostError(`${this.pluginId} has no static/index.html`);
    const url = new URL(path, info.origin);
    url.searchParams.set("locale", this.locale);
    return url;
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
