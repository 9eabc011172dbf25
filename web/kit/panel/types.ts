import type { Loose, Tone } from "../common.ts";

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

/** A page that a plugin declares in its manifest. */
export interface HostedSurface {
  id: string;
  kind: "panel" | "guide" | "docs";
  mode: "static" | "hosted-tsx" | "markdown" | "auto";
  title?: string;
  entry?: string;
  url?: string;
  open_in: "iframe" | "new_tab" | "same_tab";
  context?: string;
  permissions: string[];
  available: boolean;
}

export interface HostedWarning {
  path: string;
  code: string;
  message: string;
}

/** An entry that the plugin exposes with `@ui.action`. */
export interface HostedAction {
  id: string;
  entry_id: string;
  label: string;
  description: string;
  input_schema: JsonSchema | null;
  icon: string | null;
  tone: Tone;
  group: string | null;
  order: number;
  confirm: boolean | string;
  refresh_context: boolean;
}

export interface HostedI18n {
  locale: string;
  default_locale: string;
  messages: Record<string, Record<string, string>>;
}

/** The reply of `hosted-ui/context`. */
export interface HostedContext<State = Loose> {
  plugin: { id: string; name: string; description: string; version: string; [key: string]: Loose };
  surface: HostedSurface;
  state: State;
  state_schema: JsonSchema | null;
  actions: HostedAction[];
  entries: Loose[];
  config: { schema: JsonSchema; value: Record<string, Loose>; readonly: true };
  warnings: HostedWarning[];
  i18n: HostedI18n;
}

export interface SurfaceData<State = Loose> extends Omit<HostedContext<State>, "state_schema"> {
  stateSchema: JsonSchema | null;
  locale: string;
  host: { origin: string };
}

export interface ActionReply<Result = Loose> {
  plugin_id: string;
  action_id: string;
  result: Result;
}

export interface CallOptions {
  /** 30 seconds by default. */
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
