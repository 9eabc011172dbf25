const TONES = ["primary", "success", "warning", "danger", "info", "default"];
const PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAKq7zP///ywAAAAAAQABAAACAkQBADs=";
const ROWS = [{ name: "Mio", level: 3, online: true }, {
  name: "<b>Rin</b>",
  level: 5,
  online: false,
}];
const SIZES = [{ value: 1, label: "One" }, { value: 2, label: "Two" }];

function Content() {
  const [selected, select] = useState("Mio");
  return (
    <Stack>
      <Toolbar>
        <ToolbarGroup>{TONES.map((tone) => <Button tone={tone}>{tone}</Button>)}</ToolbarGroup>
        <ButtonGroup>
          {TONES.map((tone) => <Button tone={tone} look="solid" size="sm">{tone}</Button>)}
        </ButtonGroup>
      </Toolbar>
      <Inline>
        {TONES.map((tone) => <StatusBadge tone={tone} />)}
        <Tooltip content="A hint">Hover</Tooltip>
      </Inline>
      <Grid cols={3}>{TONES.map((tone) => <Alert tone={tone} message={`A ${tone} alert`} />)}</Grid>
      <Columns cols={3}>
        <Card title="Numbers">
          <StatCard label="Calls" value={1280} />
          <Progress label="Upload" value={40} />
          <Progress />
          <KeyValue data={{ name: "Mio", tags: ["a"] }} />
        </Card>
        <Card title="Rows">
          <DataTable
            data={ROWS}
            rowKey="name"
            selectedKey={selected}
            onSelect={(row) => select(row.name)}
          />
          <List items={ROWS} />
          <DataTable data={[]} />
        </Card>
        <Card title="Text">
          <Heading as="h3">Heading</Heading>
          <Text className="text-muted">Muted text</Text>
          <Divider />
          <JsonView data={{ ok: true }} />
          <LogViewer text={"first\nsecond"} />
          <AsyncBlock load={async () => "loaded"}>
            {(data) => <Markdown source={data} />}
          </AsyncBlock>
        </Card>
      </Columns>
      <Split ratio="2fr 1fr">
        <Accordion title="Steps">
          <Steps>
            <Step title="Install">Once</Step>
            <Step title="Run">Daily</Step>
          </Steps>
        </Accordion>
        <Section>
          <Tip>A tip</Tip>
          <Warning>A warning</Warning>
          <InlineError title="Failed" error={new Error("Why")} details="line 1" />
        </Section>
      </Split>
      <ArtifactList
        layout="grid"
        items={[{ dataUrl: PIXEL, label: "Image" }, { rows: ROWS, label: "Table" }, {
          type: "log",
          text: "up",
          label: "Log",
        }, { url: "/file.zip", label: "File" }]}
      />
      <Container maxWidth={400}>
        <ScrollArea maxHeight={160}>
          <Gallery items={[{ src: PIXEL, label: "Dot" }]} onSelect={() => {}} />
        </ScrollArea>
      </Container>
    </Stack>
  );
}

function Controls() {
  const form = useForm(
    {
      name: "",
      ratio: 0,
      pick: 1,
      radio: 1,
      segment: 1,
      on: false,
      tags: [],
      volume: 5,
      json: null,
    },
    { validate: ({ name }) => name ? {} : { name: "Give a name" } },
  );
  const [sent, send] = useState(null);
  const [open, setOpen] = useState(false);
  const [image, setImage] = useState(null);
  return (
    <Card>
      <Form onSubmit={form.handleSubmit(send)}>
        <FormSection title="Profile" description="Every control">
          <Grid cols={3}>
            <Field label="Name" help="Shown to others" error={form.errors.name} required>
              <Input {...form.field("name")} />
            </Field>
            <Field label="Ratio">
              <NumberInput {...form.field("ratio")} />
            </Field>
            <Field label="Pick">
              <Select options={SIZES} {...form.field("pick")} />
            </Field>
            <Field label="Radio">
              <RadioGroup options={SIZES} {...form.field("radio")} />
            </Field>
            <Field label="Segment">
              <SegmentedControl options={SIZES} {...form.field("segment")} />
            </Field>
            <Field label="Tags">
              <CheckboxGroup options={["a", "b"]} {...form.field("tags")} />
            </Field>
            <Field label="Volume">
              <Slider {...form.field("volume")} />
            </Field>
            <Field label="Secret">
              <PasswordInput placeholder="Key" />
            </Field>
            <Switch label="On" {...form.checkbox("on")} />
            <Field label="JSON">
              <JsonEditorLite {...form.field("json")} />
            </Field>
            <Field label="Notes">
              <Textarea />
            </Field>
            <ImageUpload label="Avatar" maxBytes={100} value={image} onChange={setImage} />
          </Grid>
        </FormSection>
        <FormActions>
          <Button type="submit">Save</Button>
          <Button tone="default" onClick={() => setOpen(true)}>Open</Button>
        </FormActions>
      </Form>
      <output>{sent && JSON.stringify(sent)}</output>
      <Modal
        open={open}
        title="Details"
        onClose={() => setOpen(false)}
        footer={<Button onClick={() => showToast("Noted", "success")}>Note</Button>}
      >
        <Text>Inside</Text>
      </Modal>
    </Card>
  );
}

export default function Kit({ surface }) {
  const items = [
    { id: "content", label: "Content", content: <Content /> },
    { id: "controls", label: "Controls", content: <Controls /> },
  ];
  return (
    <Page title={surface.title} subtitle="Every component">
      <Tabs items={items} />
    </Page>
  );
}
