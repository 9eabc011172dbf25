import { useRef } from "preact/hooks";
import { Button, Textarea } from "../../kit/index.ts";
import { api, orToast } from "../core/api.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { useDrops } from "../ui/use-drops.ts";
import { common } from "../ui/words.ts";
import { isImage, useMessageDraft } from "./draft.ts";
import { t } from "./words.ts";

interface ComposerProps {
  character: string;
  busy: boolean;
  onSend: () => void;
}

export function Composer({ character, busy, onSend }: ComposerProps) {
  const { text, images, setText, attach, detach, ...draft } = useMessageDraft();
  const isDragging = useDrops(attach, isImage);
  const picker = useRef<HTMLInputElement>(null);
  const canSend = !busy && !draft.isEmpty;
  const label = t("message", { name: character });

  function send(event: Event) {
    event.preventDefault();
    if (!canSend) return;
    onSend();
    draft.send();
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
      onPaste={(event) => attach(event.clipboardData?.files ?? [])}
    >
      {isDragging && <div class="drop-hint">{t("drop")}</div>}
      {images.length > 0 && (
        <ul class="chat-attachments">
          {images.map((image) => (
            <li key={image.url}>
              <img src={image.url} alt={image.file.name} />
              <IconButton
                icon="close"
                label={common("removeNamed", { name: image.file.name })}
                onClick={() => detach(image)}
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
          attach(currentTarget.files!);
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
