import { useLocalState } from "@neko/plugin-ui";

export default function Children({ children }) {
  return <p>children: {children.length}</p>;
}

export function Tally() {
  const [clicks, setClicks] = useLocalState("clicks", 0);
  return <Button onClick={() => setClicks(clicks + 1)}>Tally {clicks}</Button>;
}
