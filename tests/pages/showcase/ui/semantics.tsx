import { Badge, Button as Action, useEffect, useRef, useState } from "@neko/plugin-ui";
import { answer, Children, Level, Tally } from "./parts";

let seenByChild = "nothing";

function Child() {
  const [, setValue] = useState(1);
  const change = () => seenByChild = `${setValue((n) => n + 1)} then ${setValue((n) => n * 10)}`;
  return <Action onClick={change}>Set twice</Action>;
}

export default function Semantics({ api }) {
  const h = "a name of the panel's own";
  const [mounts, setMounts] = useState(0);
  const [committed, commit] = useState("");
  const card = useRef(null);
  useEffect(() => {
    card.current.title = "found by ref";
    window.refresh = api.refresh;
  }, []);
  return (
    <Page title={h}>
      <p>linked: {answer} {Level.High}</p>
      <p>setters: {seenByChild}</p>
      <p>object: {{}}</p>
      <Children>one</Children>
      <Child />
      <Tally key={mounts} />
      <Action onClick={() => setMounts(mounts + 1)}>Remount</Action>
      <Card ref={card}>
        <Badge>unknown import</Badge>
      </Card>
      <input
        aria-label="Native"
        value={committed}
        onChange={(event) => commit(event.target.value)}
      />
      <div id="markup" dangerouslySetInnerHTML={{ __html: "<b>markup</b>" }} />
      <a id="script" href="javascript:alert(1)">link</a>
      <svg width="10" height="10">
        <circle r="5" />
      </svg>
    </Page>
  );
}
