import type { PluginOverview } from "../../replies.ts";

export type PrivateStore = PluginOverview["denied_stores"][number];

export const PRIVATE_STORES: PrivateStore[] = ["conversations", "memory", "frames"];
