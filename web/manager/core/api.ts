/** Requests to the host. The sign-in cookie goes with each. */

import { showToast } from "../../kit/index.ts";
import type { Loose } from "../../kit/common.ts";
import { HostError } from "../../surface/client.ts";
import { words } from "./i18n.ts";
import { parseJson } from "./json.ts";

const t = words({
  unreachable: [
    "The host cannot be reached. Is nekohost serve running?",
    "ホストに接続できません。nekohost serve は実行中ですか？",
    "无法连接到主机。nekohost serve 是否正在运行？",
  ],
});

/** The reply, if it is a success. Otherwise throws `HostError`. A `Blob` is sent as it is. */
export async function request(
  method: string,
  url: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Response> {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(url, {
    method,
    signal,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body as Blob | undefined,
  }).catch((error) => {
    throw signal?.aborted ? error : new HostError(t("unreachable"));
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new HostError(detail, response.headers.get("X-Error-Code") ?? undefined, response.status);
}

function method(name: string) {
  return async <Reply = Loose>(url: string, body?: unknown): Promise<Reply> =>
    parseJson(await (await request(name, url, body)).text());
}

export const api = {
  get: method("GET"),
  post: method("POST"),
  put: method("PUT"),
  patch: method("PATCH"),
  delete: method("DELETE"),
};

/** A template tag that escapes each value: path`/plugin/${id}/start`. */
export function path(parts: TemplateStringsArray, ...values: (string | number | boolean)[]) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Resolves to the result or, having shown the failure in a toast, to undefined. */
export function orToast<Result>(work: Promise<Result>): Promise<Result | undefined> {
  return work.catch((error) => void showToast(error, { tone: "danger", timeout: 8000 }));
}
