/** The message that the user is writing. */

import { readDataUrl } from "../../kit/common.ts";
import { showToast } from "../../kit/index.ts";
import { api, orToast } from "../core/api.ts";
import { useDraft } from "../core/drafts.ts";
import { t } from "./words.ts";

/** The host fits every picture for the model. This only keeps eight photos within one request. */
const LARGE_BYTES = 4_000_000;
const SHRUNK_PIXELS = 6_000_000;

interface Attachment {
  file: File;
  /** For its preview. */
  url: string;
}

interface Message {
  text: string;
  images: Attachment[];
}

const EMPTY: Message = { text: "", images: [] };

export function isImage({ type }: { type: string }): boolean {
  return type.startsWith("image/");
}

async function shrunk(file: File): Promise<Blob> {
  const picture = await createImageBitmap(file);
  const scale = Math.min(1, Math.sqrt(SHRUNK_PIXELS / (picture.width * picture.height)));
  const canvas = new OffscreenCanvas(picture.width * scale, picture.height * scale);
  const context = canvas.getContext("2d")!;
  Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
}

async function encode({ file }: Attachment): Promise<string> {
  // The host may know a format that the browser does not, and otherwise says what is wrong.
  return readDataUrl(file.size > LARGE_BYTES ? await shrunk(file).catch(() => file) : file);
}

async function post({ text, images }: Message) {
  const encoded = [];
  for (const image of images) encoded.push(await encode(image));
  return api.post("/api/chat", { text, images: encoded, wait: false });
}

export function useMessageDraft() {
  const hasContent = ({ text, images }: Message) => !!(text.trim() || images.length);
  const [message = EMPTY, setMessage] = useDraft<Message>(["chat"], hasContent);
  const update = (change: (held: Message) => Partial<Message>) =>
    setMessage((held = EMPTY) => ({ ...held, ...change(held) }));

  function attach(files: Iterable<File>) {
    const added: Attachment[] = [];
    for (const file of files) {
      if (isImage(file)) added.push({ file, url: URL.createObjectURL(file) });
      else showToast(t("notImage", { name: file.name }), "warning");
    }
    update(({ images }) => ({ images: [...images, ...added] }));
  }

  function detach(image: Attachment) {
    URL.revokeObjectURL(image.url);
    update(({ images }) => ({ images: images.filter((each) => each !== image) }));
  }

  /** A message that is refused comes back, before whatever was typed since. */
  async function send() {
    setMessage(undefined);
    if (await orToast(post(message))) return message.images.forEach(detach);
    update(({ text, images }) => ({
      text: [message.text, text].filter(Boolean).join("\n"),
      images: [...message.images, ...images],
    }));
  }

  const setText = (text: string) => update(() => ({ text }));
  return { ...message, isEmpty: !hasContent(message), setText, attach, detach, send };
}
