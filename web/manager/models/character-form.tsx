/** Who the companion is, and the model that it speaks through. */

import {
  Field,
  Form,
  FormActions,
  Grid,
  Input,
  NumberInput,
  Select,
  Textarea,
} from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { ChatSettings, ModelList } from "../../replies.ts";
import { api } from "../core/api.ts";
import { Problem } from "../ui/output.tsx";
import { titleOf } from "./model-form.tsx";
import { useSettingsForm, wholeNumberFault } from "../forms/settings-form.tsx";
import { t } from "./words.ts";

export const CHAT_SETTINGS = "/api/chat/settings";

interface CharacterFormProps {
  saved: ChatSettings;
  list: ModelList;
  reload: () => Promise<void>;
}

export function CharacterForm({ saved, list, reload }: CharacterFormProps) {
  const form = useSettingsForm({
    key: ["character"],
    saved: { ...saved, choice: list.companion ?? "" },
    faultsOf: ({ character, user, unprompted_per_hour }) => ({
      character: !character.trim() && word("required"),
      user: !user.trim() && word("required"),
      unprompted_per_hour: wholeNumberFault(unprompted_per_hour, 0, 3600),
    }),
    async store({ choice, ...changes }) {
      if (choice !== undefined) await api.put("/api/models/companion", { id: choice || null });
      await api.patch(CHAT_SETTINGS, changes);
      await reload();
    },
  });
  const { control, errorAt, outcome } = form;
  const models = list.models.map((model) => ({ label: titleOf(model), value: model.id }));
  return (
    <Form onSubmit={form.save}>
      <Grid>
        {(["character", "user"] as const).map((name) => (
          <Field key={name} label={t(name)} error={errorAt(name)}>
            <Input maxLength={64} {...control(name)} />
          </Field>
        ))}
        <Field label={t("companionModel")}>
          <Select
            {...control("choice")}
            options={[{ label: t("defaultModel"), value: "" }, ...models]}
          />
        </Field>
        <Field label={t("unprompted_per_hour")} error={errorAt("unprompted_per_hour")}>
          <NumberInput min={0} {...control("unprompted_per_hour")} />
        </Field>
      </Grid>
      <Field label={t("persona")}>
        <Textarea rows={3} {...control("persona")} />
      </Field>
      {!!outcome?.error && <Problem error={outcome.error} />}
      <FormActions>{form.buttons(t("saveCharacter"))}</FormActions>
    </Form>
  );
}
