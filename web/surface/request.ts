/** Requests to the host. The session goes with each. */

import { words } from "../kit/words.ts";
import type { Phrase } from "../replies.ts";
import { session } from "./session.ts";

const t = words({
  unreachable: [
    "The host cannot be reached. Is nekohost serve running?",
    "ホストに接続できません。nekohost serve は実行中ですか？",
    "无法连接到主机。nekohost serve 是否正在运行？",
  ],
});

export class HostError extends Error {
  constructor(
    message: string,
    readonly code?: string,
    readonly status?: number,
    readonly phrase?: Phrase,
  ) {
    super(message);
  }
}

/** The reply, if it is a success. Otherwise throws `HostError`. A `Blob` is sent as it is. */
export async function request(
  method: string,
  url: string,
  body?: unknown,
  signal?: AbortSignal,
  secret = session(),
): Promise<Response> {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(url, {
    method,
    signal,
    headers: {
      Authorization: `Bearer ${secret}`,
      ...isJson && { "Content-Type": "application/json" },
    },
    body: isJson ? JSON.stringify(body) : body as Blob | undefined,
  }).catch((error) => {
    throw signal?.aborted ? error : new HostError(t("unreachable"));
  });
  if (response.ok) return response;
  // Without JSON it is a proxy's reply, or a crash. HTTP/2 has no `statusText` to show for it.
  const otherwise = [502, 503, 504].includes(response.status)
    ? t("unreachable")
    : `HTTP ${response.status}`;
  const { detail = otherwise, phrase } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : JSON.stringify(detail);
  const code = response.headers.get("X-Error-Code") ?? undefined;
  throw new HostError(message, code, response.status, phrase);
}
