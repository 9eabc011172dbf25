/** The frame that holds a card's markup, away from the manager's origin and its session. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FromCard, ToCard } from "../../surface/card-protocol.ts";
import { locale } from "../core/i18n.ts";
import { useObservable } from "../core/observable.ts";
import { theme } from "../core/theme.ts";

interface Props {
  title: string;
  content: Omit<ToCard, "theme" | "locale">;
  onPress: (key: string, revision: number) => void;
}

/** Give it `isOnline` as its key: a frame's policy cannot be loosened. */
export function CardFrame({ title, content, onPress }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  const [loads, setLoads] = useState(0);
  const [height, setHeight] = useState<number>();
  const message: ToCard = {
    ...content,
    theme: useObservable(theme),
    locale: useObservable(locale),
  };

  useLayoutEffect(() => {
    function receive({ source, data }: MessageEvent<FromCard>) {
      if (source !== frame.current?.contentWindow) return;
      if (data.type === "ready") setLoads((count) => count + 1);
      else if (data.type === "height") setHeight(data.pixels);
      else onPress(data.key, data.revision);
    }
    addEventListener("message", receive);
    if (loads) frame.current!.contentWindow?.postMessage(message, "*");
    return () => removeEventListener("message", receive);
  });

  const links = content.isOnline ? " allow-popups allow-popups-to-escape-sandbox" : "";
  return (
    <iframe
      ref={frame}
      title={title}
      sandbox={`allow-scripts${links}`}
      src="/assets/frame/card.html"
      style={{ height: height && `${height}px` }}
    />
  );
}
