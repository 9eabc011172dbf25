/** Addresses of the host's for images, players and downloads, which cannot send the session. */

import { useAsync } from "../kit/index.ts";
import type { Signature } from "../replies.ts";
import { request } from "./request.ts";

/** `address` with a key that opens its path and no other. Another site's address stays as it is. */
export async function signed(address: string): Promise<string> {
  const url = URL.parse(address, location.origin);
  if (url?.origin !== location.origin || url.protocol === "blob:") return address;
  const reply = await request("GET", `/api/signature?path=${encodeURIComponent(url.pathname)}`);
  url.searchParams.set("nekohost_key", (await reply.json() as Signature).key);
  return url.href;
}

/** Undefined until it is known. */
export function useSigned(address: string | undefined): string | undefined {
  const { data } = useAsync(async () => [address, address && await signed(address)], [address]);
  return data && data[0] === address ? data[1] : undefined;
}
