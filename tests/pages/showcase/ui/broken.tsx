export default function Broken() {
  const ready = true;
  return <Text>{ready ? }</Text>;
}
