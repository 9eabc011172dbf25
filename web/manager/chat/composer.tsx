import { useRef, useState } from "preact/hooks";
import { readDataUrl } from "../../kit/common.ts";
import { Button, showToast, Textarea } from "../../kit/index.ts";
import { api, orToast } from "../core/api.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { common } from "../ui/words.ts";
import { t } from "./words.ts";

interface Attachment {
  name: string;
  url: string;
}

async function read(file: File): Promise<Attachment> {
  return { name: file.name, url: await readDataUrl(file) };
}

interface ComposerProps {
  character: string;
  busy: boolean;
  onSend: () => void;
}

export function Composer({ character, busy, onSend }: ComposerProps) {
  const [text, setText] = useState("");
  const [images, setImages] = useState<Attachment[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const canSend = !busy && !!(text.trim() || images.length);
  const label = t("message", { name: character });

  async function attach(files?: FileList | null) {
    const added = await orToast(Promise.all([...files ?? []].map(read)));
    setImages((held) => [...held, ...added ?? []]);
  }

  async function send(event: Event) {
    event.preventDefault();
    if (!canSend) return;
    setText("");
    setImages([]);
    onSend();
    await api.post("/api/chat", { text, images: images.map(({ url }) => url) }).catch((error) => {
      // A failure of the model shows in the conversation, below the message.
      if (error.code?.startsWith("MODEL_")) return;
      showToast(error, { tone: "danger", timeout: 8000 });
      setText((typed) => typed || text);
      setImages((held) => held.length ? held : images);
    });
  }

  function sendOnEnter(event: KeyboardEvent) {
    // Enter also confirms a word in an input method. Safari tells that only by the key code.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !isComposing) send(event);
  }

  return (
    <form
      class="chat-composer"
      onSubmit={send}
      onPaste={(event) => attach(event.clipboardData?.files)}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        if (event.dataTransfer?.files.length) event.preventDefault();
        attach(event.dataTransfer?.files);
      }}
    >
      {images.length > 0 && (
        <ul class="chat-attachments">
          {images.map((image, n) => (
            <li key={n}>
              <img src={image.url} alt={image.name} />
              <IconButton
                icon="close"
                label={common("remove", { name: image.name })}
                onClick={() => setImages(images.toSpliced(n, 1))}
              />
            </li>
          ))}
        </ul>
      )}
      <input
        ref={picker}
        type="file"
        accept="image/*"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          attach(currentTarget.files);
          currentTarget.value = "";
        }}
      />
      <IconButton icon="plus" label={t("attach")} onClick={() => picker.current!.click()} />
      <Textarea
        rows={1}
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={setText}
        onKeyDown={sendOnEnter}
      />
      {busy
        ? (
          <Button key="stop" tone="default" onClick={() => orToast(api.post("/api/chat/stop"))}>
            <Icon name="stop" />
            {t("stop")}
          </Button>
        )
        : <Button key="send" type="submit" look="solid" disabled={!canSend}>{t("send")}</Button>}
    </form>
  );
}
