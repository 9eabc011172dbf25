/** The frame that runs a plugin's TSX panel. */

import { render } from "preact";
import { useErrorBoundary, useReducer } from "preact/hooks";
import { type Loose, messageOf } from "../kit/common.ts";
import { placeOf } from "../kit/panel/elements.tsx";
import * as pluginUi from "../kit/panel/index.ts";
import { panel, showContext } from "../kit/panel/surface-data.ts";
import { word } from "../kit/words.ts";
import { onHostMessage, tellHost } from "../surface/host-link.ts";
import { NOT_RUNNING } from "../surface/protocol.ts";
import { CompileError, link } from "./linker.ts";
import { startFrame } from "./start.ts";
import "./panel.css";

const kit = { ...pluginUi };
// A component that fails is shown by its name, which the bundler has shortened.
for (const [name, part] of Object.entries(kit)) {
  if (typeof part === "function") Object.defineProperty(part, "name", { value: name });
}

function Failure({ error }: { error: unknown }) {
  const details = error instanceof CompileError ? error.excerpt : placeOf(error);
  return (
    <kit.Page>
      <kit.InlineError title={word("error")} error={error} details={details} />
    </kit.Page>
  );
}

function Root({ component }: { component: Loose }) {
  const [error] = useErrorBoundary();
  panel.redraw = useReducer<number, void>((count) => count + 1, 0)[1];
  return error ? <Failure error={error} /> : kit.h(component, { ...kit, ...panel.data });
}

function reportUncaught(error: Loose): void {
  // The page around the frame already says that the plugin is stopped.
  if (error?.code === NOT_RUNNING || error?.name === "AbortError") return;
  const payload = { message: messageOf(error), details: placeOf(error) };
  tellHost({ type: "neko-hosted-surface-error", payload });
}

function isNews(context: Loose): boolean {
  const shown: Loose = panel.data;
  const parts = ["plugin", "surface", "state", "actions", "entries", "config", "warnings", "i18n"];
  return parts.some((part) => JSON.stringify(context[part]) !== JSON.stringify(shown[part]));
}

startFrame(({ source, context }, root) => {
  Object.assign(window, kit, { NekoUiKit: kit });
  addEventListener("error", (event) => event.error && reportUncaught(event.error));
  addEventListener("unhandledrejection", (event) => reportUncaught(event.reason));
  onHostMessage((message) => {
    // A panel that calls an action whenever it gets new state must come to rest.
    if (message.type === "neko-hosted-surface-context" && isNews(message.context)) {
      showContext(message.context);
    }
  });

  showContext(context!);
  try {
    render(<Root component={link(source, kit)} />, root);
  } catch (error) {
    render(<Failure error={error} />, root);
  }
});
