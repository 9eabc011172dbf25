/** Telling a plugin's panels that its state may have changed. */

import { useLayoutEffect } from "preact/hooks";

const changes = new EventTarget();

/** A panel's actions are not among the host's runs, so tabs tell each other of them. */
const otherTabs = new BroadcastChannel("nekohost.actions");
otherTabs.onmessage = ({ data }) => invalidate(data);

/** Has the plugin's panels in this tab fetch their state again. */
export function invalidate(pluginId: string): void {
  changes.dispatchEvent(new Event(pluginId));
}

export function invalidateOtherTabs(pluginId: string): void {
  otherTabs.postMessage(pluginId);
}

/** Calls `refresh` when the plugin's state may have changed. */
export function useInvalidation(pluginId: string, refresh: () => void): void {
  useLayoutEffect(() => {
    changes.addEventListener(pluginId, refresh);
    return () => changes.removeEventListener(pluginId, refresh);
  }, [pluginId, refresh]);
}
