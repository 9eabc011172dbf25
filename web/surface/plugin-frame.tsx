/** The `<iframe>` of a plugin's page. */

import type { RefObject } from "preact";
import type { Theme } from "./protocol.ts";

/** What frame/fence.ts is to show. */
export interface Fenced {
  src: string;
  sandbox: string;
  /** That of the page's messages, which is `"null"` in a sandbox. */
  origin: string;
  /** Where the page may navigate, as sources of a Content-Security-Policy. */
  places: string[];
}

interface PluginFrameProps extends Omit<Fenced, "places"> {
  frame: RefObject<HTMLIFrameElement | null>;
  /** Given if the plugin may not use the network. */
  places?: string[];
  title: string;
  name?: string;
  class?: string;
  allow: string;
  theme: Theme;
  onLoad?: () => void;
}

export function PluginFrame(props: PluginFrameProps) {
  const { frame, src, sandbox, origin, places, theme, onLoad, ...attributes } = props;
  const content = places
    ? {
      src: "/assets/frame/fence.html",
      "data-fenced": JSON.stringify({ src, sandbox, origin, places } satisfies Fenced),
      onpageload: onLoad,
    }
    : { src, sandbox, onLoad };
  return <iframe ref={frame} style={{ colorScheme: theme }} {...attributes} {...content} />;
}
