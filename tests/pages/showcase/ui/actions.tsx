import * as UI from "neko:ui";

export default function Actions({ state, actions, api, t }) {
  const [reply, setReply] = UI.useState("");
  const toast = UI.useToast();
  const show = (value) => setReply(JSON.stringify(value));
  const describe = ({ name, message, code, status }) => show({ name, message, code, status });

  function abort() {
    const controller = new AbortController();
    api.call("wait", {}, { signal: controller.signal }).catch(describe);
    controller.abort();
  }

  return (
    <UI.Page title={state.greeting ?? "Stopped"} subtitle={t("only.english")}>
      <UI.Text>Count: {state.count}</UI.Text>
      <output>{reply}</output>
      <UI.ButtonGroup>
        {actions.filter((action) => !action.group).map((action) => (
          <UI.ActionButton key={action.id} action={action} onResult={show} onError={describe} />
        ))}
        <UI.Button onClick={() => api.call("wait", {}, { timeoutMs: 50 }).catch(describe)}>
          Time out
        </UI.Button>
        <UI.Button onClick={abort}>Abort</UI.Button>
        <UI.Button
          onClick={() =>
            api.call("bump").catch((error) => {
              describe(error);
              toast.error(error);
            })}
        >
          Call
        </UI.Button>
      </UI.ButtonGroup>
      <UI.ActionForm actionId="order" onResult={({ result }) => show(result)} />
    </UI.Page>
  );
}
