/** The host's JSON routes. */

import { type Loose, showToast } from "../../kit/index.ts";
import { parseJson } from "../../kit/schema/json.ts";
import { request } from "../../surface/request.ts";
import { errorText } from "../messages/explain.ts";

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
  return work.catch((error) => void showToast(errorText(error), { tone: "danger", timeout: 8000 }));
}
