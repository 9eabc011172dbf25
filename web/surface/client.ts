/** The host's routes for one surface. */

import type { HostedContext, HostedSurface } from "../kit/panel/types.ts";
import type { SurfaceSource } from "./protocol.ts";

export class HostError extends Error {
  constructor(message: string, readonly code?: string, readonly status?: number) {
    super(message);
  }
}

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
    return this.#request(`hosted-ui/context?${this.#query()}`, { signal });
  }

  /** The address of a static surface, on the origin that is set apart for plugins' pages. */
  async pageUrl(): Promise<URL> {
    const info = await this.#request<{ origin: string; ui_path?: string }>("ui-info");
    const path = this.surface.url ?? info.ui_path;
    if (!path) throw new HostError(`${this.pluginId} has no static/index.html`);
    const url = new URL(path, info.origin);
    url.searchParams.set("locale", this.locale);
    return url;
  }

  call(actionId: string, args: object, signal: AbortSignal): Promise<unknown> {
    const { kind, id } = this.surface;
    return this.#request(`hosted-ui/action/${encodeURIComponent(actionId)}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ args, kind, surface_id: id, locale: this.locale }),
      signal,
    });
  }

  #query(): URLSearchParams {
    const { kind, id } = this.surface;
    return new URLSearchParams({ kind, id, locale: this.locale });
  }

  async #request<Reply>(path: string, init?: RequestInit): Promise<Reply> {
    const response = await fetch(`/plugin/${encodeURIComponent(this.pluginId)}/${path}`, init);
    if (response.ok) return response.json();
    const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
    const message = typeof detail === "string" ? detail : JSON.stringify(detail);
    throw new HostError(
      message,
      response.headers.get("X-Error-Code") ?? undefined,
      response.status,
    );
  }
}
