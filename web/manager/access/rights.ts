/** Reading and changing a plugin's rights. */

import type { PluginOverview, RightsView, RightView } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { locale } from "../core/i18n.ts";
import { type Resource, useResource } from "../core/resource.ts";

export function useRights({ id, revision }: PluginOverview): Resource<RightsView> {
  return useResource(path`/api/plugins/${id}/rights?locale=${locale.value}`, revision);
}

export function hasNetwork({ rights }: PluginOverview): boolean {
  return rights.includes("network") || rights.includes("everything");
}

/** Resolves once the plugin has the change, or to undefined if it failed. */
export function setRight(pluginId: string, right: string, isAllowed: boolean) {
  const change = { [isAllowed ? "allow" : "deny"]: [right] };
  return orToast(api.patch<RightsView>(path`/api/plugins/${pluginId}/rights`, change));
}

/** From the form that `nekohost allow` takes, without the author's words. */
export function parseRight(right: string): RightView {
  const [kind, target = ""] = right.split(/=(.*)/s);
  return { right, kind: kind as RightView["kind"], target, description: "", reason: "", hosts: [] };
}
