/** Artifacts: loosely described results (an image, a table, a file) shown in a fitting way. */

import type { ComponentChildren } from "preact";
import { type BaseProps, classes, display, type Loose, mediaUrl } from "./common.ts";
import { DataTable, KeyValue } from "./data.tsx";
import { EmptyState } from "./feedback.tsx";
import { Card } from "./layout.tsx";
import { AudioPlayer, FileDownload, ImagePreview, VideoPlayer } from "./media.tsx";
import { CodeBlock, JsonView, LogViewer, Markdown, TextBlock } from "./text.tsx";

export type ArtifactType = "image" | "audio" | "video" | "text" | "json" | "file";

export type ArtifactView =
  | "preview"
  | "markdown"
  | "log"
  | "code"
  | "table"
  | "keyValue"
  | "raw"
  | "download";

export interface Artifact {
  type: ArtifactType;
  view: ArtifactView;
  label?: string;
  [field: string]: Loose;
}

const DECLARED_TYPES: Record<string, ArtifactType> = {
  image: "image",
  audio: "audio",
  video: "video",
  text: "text",
  markdown: "text",
  log: "text",
  json: "json",
  table: "json",
  file: "file",
  folder: "file",
};

function fieldsOf(source: Loose): Record<string, Loose> {
  if (typeof source === "string") {
    return /^(data|blob|https?):/.test(source) ? { url: source } : { text: source };
  }
  return source && typeof source === "object" && !Array.isArray(source) ? source : { data: source };
}

export function detectArtifactType(source: unknown): ArtifactType {
  const fields = fieldsOf(source);
  const has = (...names: string[]) => names.some((name) => fields[name] != null);
  const mime: string = fields.mime ?? mediaUrl(fields)?.match(/^data:([^;,]+)/)?.[1] ?? "";
  const declared = DECLARED_TYPES[fields.type] ?? DECLARED_TYPES[mime.split("/")[0]!];
  if (declared) return declared;
  if (mime.endsWith("json")) return "json";
  if (has("markdown", "text")) return "text";
  if (has("rows", "columns", "data", "value")) return "json";
  return has("path") || mediaUrl(fields) ? "file" : "json";
}

function defaultView(fields: Record<string, Loose>, type: ArtifactType): ArtifactView {
  if (["markdown", "log", "table"].includes(fields.type)) return fields.type;
  if (fields.markdown != null) return "markdown";
  if (fields.rows != null) return "table";
  return type === "file" ? "download" : "preview";
}

export function normalizeArtifact(source: unknown): Artifact {
  const fields = fieldsOf(source);
  const type = detectArtifactType(source);
  const label = fields.label ?? fields.title ?? fields.name ?? fields.filename;
  return { ...fields, type, label, view: fields.view ?? defaultView(fields, type) };
}

function present(artifact: Artifact): ComponentChildren {
  const { type, view, label, path, filename } = artifact;
  const url = mediaUrl(artifact);
  const content = artifact.markdown ?? artifact.text ?? artifact.rows ?? artifact.data ??
    artifact.value;
  const download = <FileDownload url={url} path={path} filename={filename ?? label} />;
  const byView = {
    markdown: <Markdown text={content} />,
    log: <LogViewer text={content} />,
    code: <CodeBlock>{display(content)}</CodeBlock>,
    table: <DataTable data={content} columns={artifact.columns} />,
    keyValue: <KeyValue data={content} />,
    raw: <JsonView data={content ?? artifact} />,
    download,
  };
  const linkOnly = content == null && (url || path);
  const byType = {
    image: <ImagePreview src={url} alt={artifact.alt ?? label} />,
    audio: <AudioPlayer src={url} />,
    video: <VideoPlayer src={url} poster={artifact.poster} />,
    text: linkOnly ? download : <TextBlock text={content} />,
    json: linkOnly ? download : byView.raw,
    file: download,
  };
  return (view !== "preview" && byView[view]) || byType[type];
}

/** Returning nothing leaves the artifact to the kit. */
export type ArtifactRender = (artifact: Artifact) => ComponentChildren;

export interface ArtifactProps extends BaseProps {
  artifact?: unknown;
  item?: unknown;
  value?: unknown;
}

export function ArtifactRenderer(props: ArtifactProps & { render?: ArtifactRender }) {
  const artifact = normalizeArtifact(props.artifact ?? props.item ?? props.value);
  return (
    <div class={classes("neko-artifact-renderer", props.className)}>
      {props.render?.(artifact) ?? present(artifact)}
    </div>
  );
}

export function ArtifactCard(
  props: ArtifactProps & { label?: ComponentChildren; renderArtifact?: ArtifactRender },
) {
  const artifact = normalizeArtifact(props.artifact ?? props.item ?? props.value);
  const names = classes("neko-artifact-card", props.className);
  return (
    <Card className={names} title={props.label ?? artifact.label}>
      <ArtifactRenderer artifact={artifact} render={props.renderArtifact} />
      {props.children}
    </Card>
  );
}

export interface ArtifactListProps extends BaseProps {
  items?: unknown[] | null;
  layout?: "list" | "grid";
  renderArtifact?: ArtifactRender;
  cardClassName?: string | ((item: Loose, index: number) => string);
  empty?: ComponentChildren;
  emptyText?: ComponentChildren;
}

export function ArtifactList({ items, cardClassName, ...props }: ArtifactListProps) {
  if (!items?.length) return <>{props.empty ?? <EmptyState title={props.emptyText} />}</>;
  return (
    <div class={classes("neko-artifact-list", props.className)} data-layout={props.layout}>
      {items.map((item, index) => (
        <ArtifactCard
          key={index}
          artifact={item}
          renderArtifact={props.renderArtifact}
          className={typeof cardClassName === "function"
            ? cardClassName(item, index)
            : cardClassName}
        />
      ))}
    </div>
  );
}
