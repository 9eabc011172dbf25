/** The one panel in this frame: the data that it shows, and how to draw it again. */

import type { HostedContext, SurfaceData } from "./types.ts";

export const panel = {
  /** Set before any of the plugin's code runs. */
  data: undefined as unknown as SurfaceData,
  /** By action, as JSON text. */
  inputSchemas: {} as Record<string, string>,
  /** Queues a render of the whole tree. */
  redraw: () => {},
};

export function showContext(
  { state_schema, input_schemas, ...context }: HostedContext,
): SurfaceData {
  const host = { origin: location.origin };
  panel.data = { ...context, stateSchema: state_schema, locale: context.i18n.locale, host };
  panel.inputSchemas = input_schemas;
  panel.redraw();
  return panel.data;
}
