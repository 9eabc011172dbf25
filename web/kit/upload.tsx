import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { classes, type Loose, mediaUrl, readDataUrl } from "./common.ts";
import { InlineError } from "./errors.tsx";
import { type ControlProps, useFieldAria } from "./form.tsx";
import { AudioPlayer, ImagePreview, VideoPlayer } from "./media.tsx";
import { word } from "./words.ts";

type MediaType = "image" | "audio" | "video";

export interface UploadedFile {
  type: MediaType;
  dataUrl: string;
  name: string;
  filename: string;
  label: string;
  mime: string;
  size: number;
}

export interface UploadProps extends ControlProps {
  /** A URL, or what `onChange` was given. */
  value?: Loose;
  label?: ComponentChildren;
  placeholder?: ComponentChildren;
  accept?: string;
  alt?: string;
  compact?: boolean;
  variant?: "default" | "compact";
  maxBytes?: number;
  onChange?: (file: UploadedFile) => void;
  onError?: (error: Error) => void;
}

const MIB = 1024 * 1024;

async function readUpload(file: File, type: MediaType, maxBytes: number): Promise<UploadedFile> {
  const { name, size, type: mime } = file;
  const limit = `${+(maxBytes / MIB).toPrecision(3)} MiB`;
  if (size > maxBytes) throw new Error(`${name}: ${word("tooLarge", { size: limit })}`);
  if (mime && !mime.startsWith(type)) throw new Error(`${name}: ${word("wrongType")}`);
  return { type, name, filename: name, label: name, mime, size, dataUrl: await readDataUrl(file) };
}

function useUpload(type: MediaType, defaultMaxMib: number, props: UploadProps) {
  const [error, setError] = useState<Error>();
  const compact = props.compact || props.variant === "compact";
  const Preview = { image: ImagePreview, audio: AudioPlayer, video: VideoPlayer }[type];

  function take(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (!file) return;
    input.value = ""; // So that the same file can be chosen again.
    setError(undefined);
    readUpload(file, type, props.maxBytes ?? defaultMaxMib * MIB).then(props.onChange, (cause) => {
      setError(cause);
      props.onError?.(cause);
    });
  }

  const names = ["neko-upload", `neko-${type}-upload`, compact && "is-compact", props.className];
  return (
    <div class={classes(...names)}>
      {mediaUrl(props.value) && <Preview src={props.value} alt={props.alt} />}
      <label class="neko-upload-target">
        <input
          {...useFieldAria(props, !!props.label)}
          type="file"
          accept={props.accept ?? `${type}/*`}
          disabled={props.disabled}
          onChange={(event) => take(event.currentTarget)}
        />
        {props.label && <strong>{props.label}</strong>}
        <span>{props.value?.name ?? props.placeholder ?? word("chooseFile")}</span>
      </label>
      {error && <InlineError error={error} />}
    </div>
  );
}

export function ImageUpload(props: UploadProps) {
  return useUpload("image", 20, props);
}

export function AudioUpload(props: UploadProps) {
  return useUpload("audio", 50, props);
}

export function VideoUpload(props: UploadProps) {
  return useUpload("video", 50, props);
}
