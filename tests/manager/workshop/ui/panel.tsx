import * as UI from "neko:ui";

export default function Panel() {
  const [reply, setReply] = UI.useState("");
  const [steps, setSteps] = UI.useState(0);
  const show = ({ result }) => setReply(result);
  return (
    <UI.Page>
      <output>{reply}</output>
      <UI.ActionForm actionId="book" onResult={show} />
      <UI.ActionForm actionId="weigh" onResult={show} />
      <UI.ActionButton actionId="bake" onResult={show} />
      <UI.Button onClick={() => setSteps(steps + 10)}>Leap</UI.Button>
      <UI.Button repeatable onClick={() => setSteps(steps + 1)}>Step</UI.Button>
      <UI.Text>Steps: {steps}</UI.Text>
    </UI.Page>
  );
}
