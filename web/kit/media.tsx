import type { ComponentChildren, VNode } from "preact";
import { Button } from "./button.tsx";
import { offerPath } from "./clipboard.ts";
import { type BaseProps, classes, type Loose, mediaUrl, safeUrl, type Tone } from "./common.ts";
import { EmptyState } from "./feedback.tsx";
import { word } from "./words.ts";

export interface MediaProps extends BaseProps {
  src?: Loose;
  value?: Loose;
  artifact?: Loose;
  label?: ComponentChildren;
  caption?: ComponentChildren;
  emptyText?: ComponentChildren;
}

function figure(name: string, props: MediaProps, content: (url: string) => VNode) {
  const url = safeUrl(mediaUrl(props.src ?? props.value ?? props.artifact));
  if (!url) return <EmptyState className={props.className} title={props.emptyText} />;
  const caption = props.label ?? props.caption;
  return (
    <figure class={classes("neko-media", name, props.className)}>
      {content(url)}
      {caption && <figcaption>{caption}</figcaption>}
    </figure>
  );
}

export function ImagePreview(props: MediaProps & { alt?: string }) {
  return figure("neko-image-preview", props, (url) => <img src={url} alt={props.alt ?? ""} />);
}

export interface PlayerProps extends MediaProps {
  controls?: boolean;
  preload?: "none" | "metadata" | "auto";
}

export function AudioPlayer({ controls = true, preload = "metadata", ...props }: PlayerProps) {
  const player = (url: string) => <audio src={url} controls={controls} preload={preload} />;
  return figure("neko-audio-player", props, player);
}

export function VideoPlayer(
  { controls = true, preload = "metadata", poster, ...props }: PlayerProps & { poster?: string },
) {
  const player = (url: string) => (
    <video src={url} controls={controls} preload={preload} poster={safeUrl(poster)} />
  );
  return figure("neko-video-player", props, player);
}

export interface GalleryProps extends BaseProps {
  items?: Loose[] | null;
  columns?: number;
  cols?: number;
  emptyText?: ComponentChildren;
  onSelect?: (item: Loose, index: number) => void;
}

export function Gallery({ items, columns, cols, emptyText, onSelect, className }: GalleryProps) {
  if (!items?.length) return <EmptyState className={className} title={emptyText} />;
  return (
    <div class={classes("neko-gallery", className)} style={{ "--cols": columns ?? cols ?? 4 }}>
      {items.map((item, index) => {
        const label = item.label ?? item.name ?? item.title;
        const preview = <ImagePreview key={index} src={item} label={label} />;
        if (!onSelect) return preview;
        return (
          <button
            key={index}
            type="button"
            class="neko-gallery-item"
            aria-label={label ?? String(index + 1)}
            onClick={() => onSelect(item, index)}
          >
            {preview}
          </button>
        );
      })}
    </div>
  );
}

export interface FileDownloadProps extends BaseProps {
  href?: string;
  url?: string;
  dataUrl?: string;
  path?: string;
  filename?: string;
  label?: ComponentChildren;
  tone?: Tone;
  target?: string;
  /** Whether a URL opens in a new tab, rather than being saved. */
  openExternal?: boolean;
}

export function FileDownload({ path, tone = "primary", ...props }: FileDownloadProps) {
  const source = props.href ?? props.url ?? props.dataUrl;
  const label = props.children ?? props.label ?? props.filename ?? word("download");
  const names = classes("neko-file-download", props.className);
  // With `download` set, a data URL of any type is saved and never run.
  const isData = !!source?.startsWith("data:");
  const href = isData ? source : safeUrl(source);
  if (!href) {
    return (
      <Button tone={tone} className={names} disabled={!path} onClick={() => offerPath(path!)}>
        {label}
      </Button>
    );
  }
  const saves = isData || href.startsWith("blob:") || props.openExternal === false;
  return (
    <a
      class={classes("neko-button", names)}
      data-tone={tone}
      href={href}
      download={saves ? props.filename ?? "" : undefined}
      target={saves ? undefined : props.target ?? "_blank"}
      rel="noreferrer"
    >
      {label}
    </a>
  );
}
