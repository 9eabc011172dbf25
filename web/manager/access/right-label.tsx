/** A right in plain words, wherever one is shown. */

import { StatusBadge, type Tone } from "../../kit/index.ts";
import type { RightsView, RightView } from "../../replies.ts";
import { consequence, nameOf, t } from "./words.ts";

type Level = RightsView["confinement"];

const TONES: Record<Level, Tone> = { sandboxed: "success", guarded: "warning", none: "danger" };

export function ConfinementBadge({ level }: { level: Level }) {
  return <StatusBadge tone={TONES[level]} label={t(level)} />;
}

export function RightLabel({ right, isNew }: { right: RightView; isNew?: boolean }) {
  const { kind, reason, hosts } = right;
  const notes = [
    kind !== "read" && kind !== "write" && kind !== "env" && consequence(kind),
    reason && t("authorSays", { reason }),
    hosts.length > 0 && t("hosts", { hosts: hosts.join(", ") }),
  ];
  return (
    <span class="right-label">
      <span>{nameOf(right)} {isNew && <StatusBadge tone="warning" label={t("isNew")} />}</span>
      {notes.map((note, n) => note && <span key={n} class="note">{note}</span>)}
    </span>
  );
}

interface PlannedRightsProps {
  rights: RightView[];
  new_rights: RightView[];
  may_ask_for: RightView[];
}

/** What a plugin will have once it is installed. */
export function PlannedRights({ rights, new_rights, may_ask_for }: PlannedRightsProps) {
  const isNew = ({ right }: RightView) => new_rights.some((each) => each.right === right);
  const list = (shown: RightView[]) =>
    shown.map((each) => (
      <li key={each.right}>
        <RightLabel right={each} isNew={isNew(each)} />
      </li>
    ));
  return (
    <div class="planned-rights">
      <h3>{t("may")}</h3>
      <ul>{rights.length ? list(rights) : <li>{t("nothing")}</li>}</ul>
      {may_ask_for.length > 0 && (
        <>
          <h3>{t("mayAsk")}</h3>
          <ul>{list(may_ask_for)}</ul>
        </>
      )}
    </div>
  );
}
