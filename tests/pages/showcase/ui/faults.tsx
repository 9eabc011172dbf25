function Fails() {
  throw new Error("<i>render</i> failed");
}

// No import and no export: the kit is global, and a top-level Panel is the entry.
function Panel({ warnings }) {
  return (
    <Page>
      <Fails />
      <ErrorBoundary fallback={(error) => <Text>caught: {error.message}</Text>}>
        <Fails />
      </ErrorBoundary>
      <Text>{warnings.map((warning) => warning.code)}</Text>
      <Button
        onClick={() => {
          throw new Error("click failed");
        }}
      >
        Fail
      </Button>
    </Page>
  );
}
