import type {
  ActionResult,
  HostedConfig,
  PanelAction,
  PluginFacts,
  SurfaceContext,
} from "../../replies.ts";
import type { Loose, Tone } from "../common.ts";

export type { HostedI18n, HostedSurface, HostedWarning } from "../../replies.ts";

export interface JsonSchema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  [keyword: string]: Loose;
}

/** An entry that the plugin exposes with `@ui.action`. */
export interface HostedAction extends Omit<PanelAction, "input_schema" | "tone"> {
  input_schema: JsonSchema | null;
  tone: Tone;
}

/** What a panel gets of `hosted-ui/context`, typed as loosely as its author may rely on. */
export interface HostedContext<State = Loose>
  extends Pick<SurfaceContext, "surface" | "warnings" | "i18n" | "input_schemas"> {
  plugin: Pick<PluginFacts, "id" | "name" | "description" | "version"> & Record<string, Loose>;
  state: State;
  state_schema: JsonSchema | null;
  actions: HostedAction[];
  entries: Loose[];
  config: HostedConfig;
}

export interface SurfaceData<State = Loose>
  extends Omit<HostedContext<State>, "state_schema" | "input_schemas"> {
  stateSchema: JsonSchema | null;
  locale: string;
  host: { origin: string };
}

export interface ActionReply<Result = Loose> extends ActionResult {
  result: Result;
}

export interface CallOptions {
  /** By default only the entry's own timeout applies, which is 30 seconds unless it declares one. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Fail at once if the plugin is not running, as a call from a click does. */
  userInitiated?: boolean;
}

export interface HostedApi<State = Loose> {
  /** Runs an action. It does not refresh the state. */
  call<Result = Loose>(
    actionId: string,
    args?: object,
    options?: CallOptions,
  ): Promise<ActionReply<Result>>;
  /** Fetches the state again and renders it. */
  refresh(): Promise<SurfaceData<State>>;
}

export type Translate = (key: string, params?: Record<string, unknown>) => string;

/** Takes a value or a function of the current one, and returns the new value. */
export type SetState<Value> = (update: Value | ((current: Value) => Value)) => Value;

/** The props of a panel's default export. */
export interface PluginSurfaceProps<State = Loose> extends SurfaceData<State> {
  t: Translate;
  api: HostedApi<State>;
  useLocalState<Value>(key: string, initial: Value | (() => Value)): [Value, SetState<Value>];
}
