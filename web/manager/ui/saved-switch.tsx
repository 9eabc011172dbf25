import { useState } from "preact/hooks";
import { type CheckboxProps, Switch } from "../../kit/index.ts";

/** Shows the new position while `save` works, and then whatever is true. */
export function SavedSwitch(
  { save, ...props }: CheckboxProps & { save: (on: boolean) => Promise<unknown> },
) {
  const [wanted, setWanted] = useState<boolean>();
  async function change(on: boolean) {
    setWanted(on);
    await save(on);
    setWanted(undefined);
  }
  return <Switch {...props} checked={wanted ?? props.checked} onChange={change} />;
}
