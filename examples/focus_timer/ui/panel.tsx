import {
  ActionButton,
  Card,
  Columns,
  DataTable,
  Field,
  FormActions,
  Grid,
  Input,
  Page,
  type PluginSurfaceProps,
  SegmentedControl,
  Stack,
  StatCard,
  StatusBadge,
  useEffect,
  useI18n,
  useState,
} from "@neko/plugin-ui";
import { Dial } from "./dial";

interface Session {
  task: string;
  minutes: number;
  started_at: number;
  completed?: boolean;
}

/** What `panel_state` returns. It is empty while the plugin is stopped. */
interface State {
  current?: Session | null;
  history?: Session[];
  today?: { minutes: number; completed: number };
}

function Planner() {
  const { t } = useI18n();
  const [task, setTask] = useState("");
  const [minutes, setMinutes] = useState(25);
  const lengths = [15, 25, 50].map((n) => ({ value: n, label: t("minutes", { n }) }));
  return (
    <Card>
      <Dial left={minutes * 60} total={minutes * 60} caption={t("ready")} />
      <Field label={t("task")}>
        <Input value={task} placeholder={t("task.example")} onChange={setTask} />
      </Field>
      <FormActions align="space-between">
        <SegmentedControl
          aria-label={t("length")}
          value={minutes}
          options={lengths}
          onChange={setMinutes}
        />
        <ActionButton actionId="start" values={{ task, minutes }} label={t("action.start")} />
      </FormActions>
    </Card>
  );
}

function Countdown({ session, onDue }: { session: Session; onDue: () => void }) {
  const { t } = useI18n();
  const [now, setNow] = useState(Date.now());
  const total = session.minutes * 60;
  const left = Math.min(total, Math.max(0, session.started_at + total - now / 1000));
  useEffect(() => {
    if (left === 0) onDue();
    const timer = setTimeout(() => setNow(Date.now()), 1000);
    return () => clearTimeout(timer);
  }, [now]);
  return (
    <Card>
      <Dial left={left} total={total} caption={t("focusing")} />
      <FormActions align="space-between">
        <strong>{session.task || t("untitled")}</strong>
        <ActionButton actionId="stop" />
      </FormActions>
    </Card>
  );
}

function History({ sessions }: { sessions: Session[] }) {
  const { t, locale } = useI18n();
  const when = new Intl.DateTimeFormat(locale, {
    weekday: "short",
    hour: "numeric",
    minute: "2-digit",
  });
  const outcome = ({ completed, minutes }: Session) => (
    <StatusBadge tone={completed ? "success" : "default"} label={t("minutes", { n: minutes })} />
  );
  return (
    <Card title={t("history")}>
      <DataTable
        data={sessions}
        rowKey="started_at"
        maxRows={5}
        emptyText={t("history.empty")}
        columns={[
          { key: "task", label: t("task"), render: (it) => it.task || t("untitled") },
          {
            key: "started_at",
            label: t("started"),
            render: (it) => when.format(it.started_at * 1000),
          },
          { key: "minutes", label: t("length"), render: outcome },
        ]}
      />
      {sessions.length > 0 && (
        <FormActions align="end">
          <ActionButton actionId="clear" tone="default" />
        </FormActions>
      )}
    </Card>
  );
}

export default function FocusPanel({ state, api, t }: PluginSurfaceProps<State>) {
  const { current, history = [], today } = state;
  return (
    <Page title={t("panel.title")} subtitle={t("panel.subtitle")}>
      <Columns minWidth={320} gap={16}>
        {current ? <Countdown session={current} onDue={api.refresh} /> : <Planner />}
        <Stack gap={16}>
          <Grid cols={2} gap={16}>
            <StatCard label={t("today.minutes")} value={today?.minutes ?? "–"} />
            <StatCard label={t("today.completed")} value={today?.completed ?? "–"} />
          </Grid>
          <History sessions={history} />
        </Stack>
      </Columns>
    </Page>
  );
}
