// deno-fmt-ignore-file
// deno-lint-ignore-file no-explicit-any
// The host's replies. Do not edit: change the Python type, and run
// python -m nekohost.server.typescript web/replies.ts

export interface ActionResult {
  plugin_id: string;
  action_id: string;
  result: any;
}

export interface AllSpending {
  plugins: PluginSpending[];
}

export interface ApprovalList {
  approvals: ApprovalView[];
}

export interface ApprovalView {
  id: string;
  plugin_id: string;
  entry_id: string;
  args: Record<string, any>;
  title: string;
  caller: string;
  dangerous: boolean;
  pushed_by: string[];
  expires_at: number;
}

export interface BridgeStatus {
  state: "connected" | "off" | "waiting";
  token: string | null;
  missing: string[];
  offers: number;
  held: number;
}

export interface BusRecord {
  id: string;
  time: number;
  type: string;
  plugin_id: string | null;
  source: string;
  summary: string;
  fields: string;
  image: string | null;
}

export interface BusRecords {
  records: BusRecord[];
}

export interface CallStats {
  count: number;
  failed: number;
  median_ms: number;
  p95_ms: number;
  latest_ms: number[];
}

export interface CardButton {
  label: string;
  tone: string;
  confirm: boolean | string;
}

/** A plugin's card or view is there, has changed or is gone. Its markup is read apart. */
export interface CardEvent {
  type: "card";
  id: string;
  plugin_id: string;
  is_view: boolean;
  title: string;
  summary: string;
  revision: number;
  is_gone: boolean;
}

export interface CardFeedback {
  message: string;
}

/** `html` and `css` are as the plugin wrote them, and so not safe to put in a page. */
export interface CardMarkup {
  html: string;
  css: string;
  revision: number;
  images: Record<string, string>;
}

export interface ChatPage {
  items: Item[];
  has_earlier: boolean;
}

export interface ChatReply {
  reply: string;
}

export interface ChatSettings {
  character: string;
  user: string;
  persona: string;
  unprompted_per_hour: number;
  has_key: boolean;
  locked: Record<string, string>;
  name: string;
  url: string;
  protocol: "anthropic" | "auto" | "chat" | "gemini" | "responses";
  model: string;
  vision: boolean;
  tools: boolean;
  context_tokens: number;
  timeout_seconds: number;
}

export interface ChatState {
  character: string;
  model: string | null;
  busy: boolean;
}

/** The host's own error codes. Each equals its name as text, and has an HTTP status. */
export type Code =
  | "VALIDATION_ERROR"
  | "INVALID_FILE"
  | "PLUGIN_DISABLED"
  | "PLUGIN_DEPENDENCY_CHECK_FAILED"
  | "PLUGIN_PYTHON_DEPENDENCIES_MISSING"
  | "UNAUTHORIZED"
  | "FORBIDDEN"
  | "PLUGIN_PERMISSION_DENIED"
  | "CALL_NOT_APPROVED"
  | "PLUGIN_UI_ACTION_FORBIDDEN"
  | "NOT_FOUND"
  | "PLUGIN_NOT_FOUND"
  | "PLUGIN_NOT_RUNNING"
  | "PLUGIN_UI_ACTION_NOT_FOUND"
  | "PLUGIN_UI_SURFACE_NOT_FOUND"
  | "RUN_NOT_FOUND"
  | "CONFLICT"
  | "PLUGIN_UPGRADE_NEEDS_RIGHTS"
  | "MODEL_NOT_SET"
  | "TOO_LARGE"
  | "MALFORMED_BODY"
  | "BUSY"
  | "CANCELED"
  | "INTERNAL"
  | "PLUGIN_START_FAILED"
  | "PLUGIN_UI_ACTION_FAILED"
  | "PLUGIN_UPGRADE_ROLLED_BACK"
  | "MODEL_FAILED"
  | "DOWNLOAD_FAILED"
  | "NOT_READY"
  | "TIMEOUT"
  | "STORAGE_ERROR";

export interface CommandDone {
  success: boolean;
  plugin_id: string;
  message: string;
}

/** `section` is the table that holds the values, unless they are the whole config. */
export interface ConfigForm {
  section: string | null;
  schema: Record<string, any>;
  values: string;
  inherited: string;
}

export interface ConfigKey {
  text: string | null;
  profile: string;
}

export interface ConfigLayer {
  profile: string;
  path: string;
  text: string;
  profiles: string[];
  active_profile: string;
  warnings: string[];
  phrases: Record<string, Phrase>;
  form: ConfigForm | null;
  merged: string;
}

export interface ConfigReplaced {
  success: boolean;
  plugin_id: string;
  config: Record<string, any>;
  requires_reload: boolean;
  message: string;
}

/** `problem` is why the running plugin could not take a change, which is saved all the same. */
export interface ConfigSaved {
  problem: Problem | null;
}

/** The user's word on a call that an AI made. */
export interface Consent {
  allowed: boolean;
  by: "host" | "http" | "manager" | "nobody" | "setting";
  address: string | null;
}

export interface Delivery {
  type: "delivery";
  subscription: string;
  events: HostEvents;
}

/** More text for a running item. */
export interface DeltaEvent {
  type: "delta";
  id: number;
  text: string;
}

export interface EntryList {
  entries: ListedEntry[];
}

/** An entry in the viewer's language. A summary has no schemas. */
export interface EntryView {
  id: string;
  name: string;
  description: string;
  event_key: string;
  kind: string;
  timeout: number | null;
  return_message: string;
  llm_result_fields: string[];
  metadata: Record<string, any>;
  dynamic: boolean;
  tool: ToolInfo | null;
  quick_action: Record<string, any> | null;
  input_schema?: Record<string, any>;
  llm_result_schema?: Record<string, any> | null;
}

/** The outcome of a finished run. */
export interface Envelope {
  success: boolean;
  code: number;
  data: any;
  message: string;
  error: RunError | null;
  time: string;
  trace_id: string | null;
  refusals?: RefusedRight[];
}

export interface ExportPreview {
  id: string;
  label: string | null;
  description: string | null;
  text?: string;
  url?: string | null;
  bytes?: number;
  is_image?: boolean;
}

export interface FormOutcome {
  problem: Problem | null;
  refused: Record<string, string> | null;
}

export interface FoundLines {
  lines: PluginLogLine[];
  has_earlier: boolean;
}

export interface Greeting {
  version: string;
  data_folder: string;
  confinement: "guarded" | "none" | "sandboxed";
}

export interface Health {
  status: "ok";
  time: string;
}

/** The latest items, in place of all before. `problem` is why they cannot be read. */
export interface HistoryEvent {
  type: "history";
  items: Item[];
  has_earlier?: boolean;
  problem?: string;
  problem_code?: string;
}

export interface HistoryRow {
  run_id: string;
  plugin_id: string;
  entry_id: string;
  caller: string;
  status: "cancel_requested" | "canceled" | "failed" | "queued" | "running" | "succeeded" | "timeout";
  created_at: number;
  updated_at: number;
  started_at: number | null;
  finished_at: number | null;
  task_id: string | null;
  trace_id: string | null;
  idempotency_key: string | null;
  progress: number | null;
  stage: string | null;
  message: string | null;
  step: number | null;
  step_total: number | null;
  eta_seconds: number | null;
  cancel_requested: boolean;
  cancel_reason: string | null;
  cancel_requested_at: number | null;
  still_finishing: boolean;
  token: string | null;
  acts_for: string | null;
  approval: Consent | null;
  args: any;
  error: string | null;
}

export interface HistoryRows {
  runs: HistoryRow[];
}

/** One message of the event stream: all that has changed since the one before. */
export interface HostEvents {
  time: number;
  fresh?: Greeting;
  plugins?: PluginOverview[];
  removed?: string[];
  inbox?: InboxItem[];
  inbox_removed?: string[];
  approvals?: boolean;
  runs?: string[];
  runs_skipped?: number;
  reports?: string[];
  logs?: PluginLogLine[];
  logs_skipped?: number;
  bus?: boolean;
  metrics?: Sample;
  chat?: (HistoryEvent | StateEvent | ItemEvent | DeltaEvent | CardEvent)[];
}

export interface HostedConfig {
  schema: Record<string, any>;
  readonly: boolean;
  value: Record<string, any>;
  last_modified?: string | null;
  profiles_state?: Record<string, any>;
}

export interface HostedI18n {
  locale: string;
  default_locale: string;
  messages: Record<string, Record<string, any>>;
}

/** A page that a plugin declares in its manifest. */
export interface HostedSurface {
  id: string;
  kind: "docs" | "guide" | "panel";
  mode: "auto" | "hosted-tsx" | "markdown" | "static";
  title?: string;
  entry?: string;
  url?: string;
  open_in: "iframe" | "new_tab" | "same_tab";
  context?: string;
  permissions: string[];
  available: boolean;
  legacy_static_compat?: boolean;
  ui_path?: string;
}

export interface HostedWarning {
  path: string;
  code: string;
  message: string;
}

export interface InboxItem {
  id: string;
  kind: "budget" | "hud" | "push" | "refusal" | "speech";
  time: number;
  text: string;
  sender: string;
  phrase?: Phrase;
  seen?: boolean;
}

export interface InboxItems {
  items: InboxItem[];
}

export interface InstallFailure {
  code: string;
  message: string;
  traceback: string;
  phrase: Phrase | null;
  sha256: string | null;
}

export interface InstallPlan {
  package_type: "bundle" | "folder" | "plugin" | "zip";
  package_id: string;
  payload_hash_verified: boolean | null;
  plugins: PlannedInstall[];
  origin: Origin | null;
}

/** It has exactly one of its fields, but that `phrase` goes with `progress`. */
export interface InstallStage {
  progress?: string;
  phrase?: Phrase;
  plan?: InstallPlan;
  installed?: Installed[];
  error?: InstallFailure;
}

export interface Installed {
  plugin_id: string;
  version: string;
  previous_version: string | null;
  action: "blocked" | "downgrade" | "install" | "reinstall" | "upgrade";
  restarted: boolean;
  notes: string[];
  phrases: Record<string, Phrase>;
  rights: RightView[];
  may_ask_for: RightView[];
}

export interface Item {
  kind: "assistant" | "notice" | "push" | "reasoning" | "tool" | "user";
  parts: Part[];
  id?: number;
  time?: number;
  plugin_id?: string;
  title?: string;
  arguments?: string;
  status?: "done" | "failed" | "finishing" | "running" | "stopped" | "unanswered";
  progress?: number;
  code?: string;
  phrase?: Phrase;
  retry?: Retry;
  card_id?: string;
}

/** An item is new, or has changed. */
export interface ItemEvent {
  type: "item";
  item: Item;
}

export interface KeyChanged {
  profile: string;
  is_new: boolean;
  problem: Problem | null;
}

/** An item of a plugin's menu. It also has any other keys that the plugin gave it. */
export interface ListAction {
  confirm_message?: any;
  confirm_mode?: string;
  danger?: boolean;
  disabled?: boolean;
  id: string;
  kind: "builtin" | "route" | "ui" | "url";
  label?: any;
  open_in: string;
  requires_running?: boolean;
  target: string;
}

export interface ListedEntry {
  plugin_id: string;
  id: string;
  name: string;
  description: string;
  tool: ToolInfo | null;
  quick_action: Record<string, any> | null;
  needs_arguments: boolean;
}

export interface Listing {
  id: string;
  slug: string;
  name: string;
  description: string;
  author: string;
  repository: string | null;
  tags: string[];
  downloads: number;
  version: string | null;
}

export interface Listings {
  items: Listing[];
  total: number;
  page: number;
  pages: number;
}

export interface LocaleInUse {
  locale: string;
}

export interface MarketPlugin {
  listing: Listing;
  readme: string;
}

export interface McpServer {
  name: string;
  plugin_id: string | null;
  entry: ServerEntry;
  sign_in: "done" | "needed" | "possible" | null;
}

export interface McpServerList {
  file: string;
  servers: McpServer[];
}

export interface McpSignIn {
  server: string;
  url: string;
  state: string;
  is_over: boolean;
}

export interface ModelList {
  models: ModelView[];
  default: string | null;
  is_default_locked: boolean;
  companion: string | null;
}

export interface ModelName {
  id: string;
  title: string;
}

export interface ModelSlot {
  id: string;
  name: string;
  model: string;
  capabilities: string[];
}

export interface ModelSlots {
  slots: ModelSlot[];
}

export interface ModelView {
  id: string;
  has_key: boolean;
  locked: Record<string, string>;
  name: string;
  url: string;
  protocol: "anthropic" | "auto" | "chat" | "gemini" | "responses";
  model: string;
  vision: boolean;
  tools: boolean;
  context_tokens: number;
  timeout_seconds: number;
}

/** For an authorization server at which a client cannot register itself. */
export interface OAuthClient {
  clientId?: string;
  clientSecret?: string;
  issuer?: string;
  scopes?: string[];
}

export interface Origin {
  kind: "file" | "git" | "github" | "market" | "url";
  source: string;
  sha256: string | null;
  revision: string | null;
  publisher: string;
}

/** What the manager needs to open a plugin's static pages. */
export interface PageAccess {
  origin: string;
  key: string;
  inherits_from: string | null;
  network: boolean;
  build: string;
}

export interface PageGreeting {
  type: "hello";
  lanes: number;
}

/** An entry that the plugin exposes with `@ui.action`. */
export interface PanelAction {
  confirm: boolean | string;
  description: string;
  entry_id: string;
  group: string | null;
  icon: string | null;
  id: string;
  input_schema: Record<string, any>;
  label: string;
  order: number;
  refresh_context: boolean;
  tone: string;
}

/** Text, or media by `url`. */
export interface Part {
  autoplay?: boolean;
  text?: string;
  title?: string;
  type: "audio" | "image" | "text" | "video";
  url?: string;
}

/** What a message says, in no language. A value may be the phrase of its cause. */
export interface Phrase {
  key: "bad_arguments" | "bad_manifest" | "bad_toml" | "call_timeout" | "changed_meanwhile" | "changed_since_plan" | "clashes" | "context_lowered" | "download_cut" | "downloaded" | "downloading" | "ended_while_starting" | "entry_failed" | "entry_raised" | "exited" | "exited_unanswered" | "fetching" | "installing_libraries" | "internals_lacking" | "keeps_crashing" | "key_ignored" | "killed" | "library_as_plugin" | "loop_blocked" | "mcp_comments" | "mcp_failed" | "mcp_hidden_values" | "mcp_name_taken" | "mcp_needs_sign_in" | "mcp_register" | "mcp_sign_in_failed" | "mcp_sign_in_unknown" | "missing_class" | "missing_module" | "model_broke_off" | "model_busy" | "model_endless" | "model_filtered" | "model_kept_calling" | "model_key_refused" | "model_not_found" | "model_out_of_credit" | "model_overflowed" | "model_proxy_unusable" | "model_refused_content" | "model_rejected" | "model_rejected_feature" | "model_said" | "model_server_failed" | "model_silent" | "model_unreachable" | "model_unreadable" | "needs_plugin" | "node_offline" | "not_a_plugin" | "not_an_archive" | "not_in_market" | "not_running" | "not_running_because" | "not_utf8" | "other_id" | "other_publisher" | "over_budget" | "over_memory_limit" | "plain_http" | "plugin_disabled" | "preparing" | "profile_exists" | "profile_missing" | "profile_unusable" | "raised" | "requirements_unread" | "restarting" | "rolled_back" | "sdk_not_recommended" | "site_unreachable" | "source_off" | "start_timeout" | "step_failed" | "stopped_unanswered" | "threads_exhausted" | "uninstalled" | "uninstalled_data_kept" | "uninstalled_in_part" | "uninstalled_with_data" | "unknown_source" | "wrong_hash" | "yanked";
  values: Record<string, string | Phrase>;
}

export interface PlannedInstall {
  plugin_id: string;
  name: string | Record<string, any>;
  description: string | Record<string, any>;
  version: string;
  current_version: string | null;
  action: "blocked" | "downgrade" | "install" | "reinstall" | "upgrade";
  reason: string | null;
  libraries: string[];
  rights: RightView[];
  new_rights: RightView[];
  may_ask_for: RightView[];
  takes_over: boolean;
  warnings: string[];
  phrases: Record<string, Phrase>;
}

export interface PluginConfig {
  plugin_id: string;
  config: Record<string, any>;
  base_config: Record<string, any>;
  last_modified: string | null;
  config_path: string;
  profiles_state: Record<string, any>;
  warnings: string[];
}

/** An item of `GET /plugins`. */
export interface PluginDetail {
  id: string;
  name: string;
  description: string;
  short_description: string;
  status: Status;
  degraded: boolean;
  problem: Problem | null;
  warnings: string[];
  path: string;
  node: string | null;
  pid: number | null;
  confinement: "guarded" | "none" | "sandboxed";
  rights: string[];
  sdk_version: string;
  runtime_enabled: boolean;
  runtime_auto_start: boolean;
  denied_stores: ("conversations" | "frames" | "memory")[];
  memory_limit_mb: number | null;
  stores_read: Record<string, number>;
  list_actions: ListAction[];
  install_source: null;
  type: string;
  version: string;
  keywords: string[];
  passive: boolean;
  author?: Record<string, any>;
  dependencies?: string[];
  i18n?: Record<string, string>;
  sdk_recommended?: string | null;
  sdk_supported?: string | null;
  sdk_untested?: string | null;
  sdk_conflicts?: string[] | boolean;
  entries: EntryView[];
  previous_version: string | null;
  failed_upgrade: Problem | null;
  phrases: Record<string, Phrase>;
}

/** A plugin in the viewer's language. The optional fields need a readable manifest. */
export interface PluginFacts {
  id: string;
  name: string;
  description: string;
  short_description: string;
  status: Status;
  degraded: boolean;
  problem: Problem | null;
  warnings: string[];
  path: string;
  node: string | null;
  pid: number | null;
  confinement: "guarded" | "none" | "sandboxed";
  rights: string[];
  sdk_version: string;
  runtime_enabled: boolean;
  runtime_auto_start: boolean;
  denied_stores: ("conversations" | "frames" | "memory")[];
  memory_limit_mb: number | null;
  stores_read: Record<string, number>;
  list_actions: ListAction[];
  install_source: null;
  type: string;
  version: string;
  keywords: string[];
  passive: boolean;
  author?: Record<string, any>;
  dependencies?: string[];
  i18n?: Record<string, string>;
  sdk_recommended?: string | null;
  sdk_supported?: string | null;
  sdk_untested?: string | null;
  sdk_conflicts?: string[] | boolean;
}

export interface PluginList {
  plugins: PluginDetail[];
  message: string;
}

export interface PluginLogLine {
  plugin_id: string;
  time: number;
  level: string;
  file: string;
  line: number;
  message: string;
}

export interface PluginModelsView {
  usages: UsageView[];
  models: ModelName[];
  default_id: string | null;
  default_daily_tokens: number;
  spending: PluginSpending;
}

export interface PluginOrigin {
  plugin_id: string;
  version: string;
  origin: Origin | null;
  update: string | null;
  problem: Problem | null;
}

export interface PluginOrigins {
  plugins: PluginOrigin[];
}

/** A plugin as the event stream keeps it current. */
export interface PluginOverview {
  id: string;
  name: string;
  description: string;
  version: string;
  keywords: string[];
  status: Status;
  problem: Problem | null;
  failed_upgrade: Problem | null;
  node: string | null;
  installed: boolean;
  always_starts: boolean;
  entry_count: number;
  enabled: boolean;
  auto_start: boolean;
  denied_stores: ("conversations" | "frames" | "memory")[];
  memory_limit_mb: number | null;
  stores_read: Record<string, number>;
  approval: "allow" | "ask" | "deny" | null;
  tool_approvals: Record<string, "allow" | "ask" | "deny">;
  confinement: "guarded" | "none" | "sandboxed";
  rights: string[];
  asks_for_rights: boolean;
  revision: number;
}

export interface PluginSpending {
  plugin_id: string;
  daily_tokens: number;
  tokens_today: number;
  is_over_budget: boolean;
  days: SpentOnDay[];
}

/** Why a plugin is not as it should be. */
export interface Problem {
  message: string;
  traceback: string;
  code: Code;
  phrase: Phrase | null;
}

/** `queued` is how many pages are listening, and `error` is why a push was refused. */
export interface PushOutcome {
  ok: boolean;
  queued?: number;
  error?: string;
}

export interface Readiness {
  status: "not_ready" | "ready";
  wanted: number;
  down: number;
}

export interface RefusalView {
  right: RightView;
  attempt: string;
  time: number;
  was_denied: boolean;
}

export interface RefusedRight {
  right: string;
  message: string;
}

/** What failed: the id of the user's item, and the number of its turn. */
export interface Retry {
  item_id: number;
  turn: number;
}

export type RightKind =
  | "network"
  | "programs"
  | "conversation"
  | "model"
  | "desktop"
  | "read"
  | "write"
  | "env"
  | "call"
  | "everything";

export interface RightView {
  right: string;
  kind: RightKind;
  target: string;
  description: string;
  reason: string;
  hosts: string[];
}

export interface RightsView {
  plugin_id: string;
  confinement: "guarded" | "none" | "sandboxed";
  granted: RightView[];
  denied: RightView[];
  may_ask_for: RightView[];
  refusals: RefusalView[];
}

export interface RolledBack {
  plugin_id: string;
  version: string;
  abandoned_version: string;
  kept_in: string;
  restarted: boolean;
  message: string;
}

export interface RunCreated {
  run_id: string;
  status: "cancel_requested" | "canceled" | "failed" | "queued" | "running" | "succeeded" | "timeout";
  run_token: string;
  expires_at: number;
}

export interface RunDetail {
  run_id: string;
  plugin_id: string;
  entry_id: string;
  caller: string;
  status: "cancel_requested" | "canceled" | "failed" | "queued" | "running" | "succeeded" | "timeout";
  created_at: number;
  updated_at: number;
  started_at: number | null;
  finished_at: number | null;
  task_id: string | null;
  trace_id: string | null;
  idempotency_key: string | null;
  progress: number | null;
  stage: string | null;
  message: string | null;
  step: number | null;
  step_total: number | null;
  eta_seconds: number | null;
  cancel_requested: boolean;
  cancel_reason: string | null;
  cancel_requested_at: number | null;
  still_finishing: boolean;
  token: string | null;
  acts_for: string | null;
  approval: Consent | null;
  metrics: Record<string, any>;
  error: RunError | null;
  result_refs: string[];
  refusals: RefusedRight[];
  args: string;
  has_secrets: boolean;
  is_saved: boolean;
  exports: ExportPreview[];
  export_count: number;
  result?: string;
  result_bytes?: number;
  withheld?: "hidden" | "passive";
  model_view?: string;
  model_fields?: string[] | null;
}

export interface RunEnded {
  type: "run";
  plugin_id: string;
  run_id: string;
  status: "cancel_requested" | "canceled" | "failed" | "queued" | "running" | "succeeded" | "timeout";
}

export interface RunError {
  code: string;
  message: string;
  details: any;
  retriable: boolean;
  traceback?: string;
  phrase?: Phrase;
}

export interface RunExport {
  type: "binary" | "binary_url" | "json" | "text" | "url";
  label: string | null;
  description: string | null;
  text: string | null;
  json: any;
  url: string | null;
  binary_url: string | null;
  binary: string | null;
  mime: string | null;
  metadata: Record<string, any>;
  export_item_id: string;
  run_id: string;
  created_at: number;
  category: "system" | "user";
}

export interface RunExports {
  items: RunExport[];
  next_after: string | null;
}

export interface RunRecord {
  run_id: string;
  plugin_id: string;
  entry_id: string;
  caller: string;
  status: "cancel_requested" | "canceled" | "failed" | "queued" | "running" | "succeeded" | "timeout";
  created_at: number;
  updated_at: number;
  started_at: number | null;
  finished_at: number | null;
  task_id: string | null;
  trace_id: string | null;
  idempotency_key: string | null;
  progress: number | null;
  stage: string | null;
  message: string | null;
  step: number | null;
  step_total: number | null;
  eta_seconds: number | null;
  cancel_requested: boolean;
  cancel_reason: string | null;
  cancel_requested_at: number | null;
  still_finishing: boolean;
  token: string | null;
  acts_for: string | null;
  approval: Consent | null;
  metrics: Record<string, any>;
  error: RunError | null;
  result_refs: string[];
  refusals: RefusedRight[];
}

export interface RunRepeated {
  run_id: string;
}

/** A run's record, less the fields that may be long. */
export interface RunRow {
  run_id: string;
  plugin_id: string;
  entry_id: string;
  caller: string;
  status: "cancel_requested" | "canceled" | "failed" | "queued" | "running" | "succeeded" | "timeout";
  created_at: number;
  updated_at: number;
  started_at: number | null;
  finished_at: number | null;
  task_id: string | null;
  trace_id: string | null;
  idempotency_key: string | null;
  progress: number | null;
  stage: string | null;
  message: string | null;
  step: number | null;
  step_total: number | null;
  eta_seconds: number | null;
  cancel_requested: boolean;
  cancel_reason: string | null;
  cancel_requested_at: number | null;
  still_finishing: boolean;
  token: string | null;
  acts_for: string | null;
  approval: Consent | null;
}

export interface RunRows {
  runs: RunRow[];
}

export interface RunningProcess {
  alive: boolean;
  pid: number | null;
}

export interface Sample {
  time: number;
  host: Usage;
  plugins: Record<string, Usage>;
  calls: Record<string, CallStats>;
}

export interface Script {
  path: string;
  source: string;
}

export interface ServerEntry {
  type?: "http" | "sse" | "stdio";
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  oauth?: OAuthClient;
  disabled?: boolean;
}

export interface ServerInfo {
  sdk_version: string;
  plugins_count: number;
  registered_plugins: string[];
  running_plugins_count: number;
  running_plugins: string[];
  running_plugins_status: Record<string, RunningProcess>;
  time: string;
}

export interface SignInLink {
  url: string;
  public_url: string | null;
  expires_in: number;
}

export interface Signature {
  key: string;
}

export interface SpentOnDay {
  day: string;
  input_tokens: number;
  output_tokens: number;
  requests: number;
}

export interface StateEvent {
  type: "state";
  character: string;
  model: string | null;
  busy: boolean;
}

export type Status =
  | "stopped"
  | "starting"
  | "running"
  | "unresponsive"
  | "stopping"
  | "load_failed"
  | "start_failed"
  | "crashed"
  | "offline";

/** `time` is there when one plugin was asked for. */
export interface StatusReport {
  plugin_id: string;
  status: Record<string, any>;
  updated_at: string;
  source: "host" | "plugin";
  time?: string;
}

export interface StatusReports {
  plugins: Record<string, StatusReport>;
  time: string;
}

export interface StorageSaved {
  success: boolean;
}

export interface StoredItems {
  items: Record<string, string>;
}

export interface StreamOpened {
  type: "opened";
  stream_id: string;
}

/** All that a panel shows. */
export interface SurfaceContext {
  plugin_id: string;
  kind: string;
  surface_id: string;
  warnings: HostedWarning[];
  plugin: PluginFacts;
  surface: HostedSurface;
  state: any;
  state_schema: Record<string, any> | null;
  actions: PanelAction[];
  input_schemas: Record<string, string>;
  entries: EntryView[];
  config: HostedConfig;
  i18n: HostedI18n;
}

export interface SurfaceList {
  plugin_id: string;
  surfaces: HostedSurface[];
  warnings: HostedWarning[];
}

/** A TSX or Markdown surface's files. */
export interface SurfaceSource {
  plugin_id: string;
  kind: string;
  surface_id: string;
  warnings: HostedWarning[];
  mode: string;
  entry: string;
  source: string;
  source_locale: string | null;
  translations: Record<string, string>;
  dependencies: Script[];
  network: boolean;
}

/** A named token, without its secret. One that is made anew under the same name is another. */
export interface Token {
  name: string;
  plugins: string[] | null;
  created_at: number;
  bridge: boolean;
}

export interface TokenCreated {
  token: Token;
  secret: string;
  unknown_plugins: string[];
}

export interface TokenList {
  tokens: Token[];
}

export interface ToolApproval {
  entry_id: string;
  title: string;
  dangerous: boolean;
  setting: "allow" | "ask" | "deny" | null;
}

export interface ToolApprovals {
  tools: ToolApproval[];
}

export interface ToolInfo {
  name: string;
  role: string | null;
}

export interface UiInfo {
  plugin_id: string;
  has_ui: boolean;
  explicitly_registered: boolean;
  origin: string | null;
  ui_path: string | null;
  static_dir: string | null;
  static_files: string[];
  static_files_count: number;
}

export interface Uninstalled {
  success: boolean;
  plugin_id: string;
  message: string;
  left_behind: string[];
  phrase: Phrase | null;
}

export interface Usage {
  memory_bytes: number;
  cpu_percent: number;
}

export interface UsageBinding {
  status: "bound" | "incompatible" | "unbound";
  slot_id: string | null;
  capabilities: string[];
}

export interface UsageBindings {
  ready: boolean;
  requirements: Record<string, UsageBinding>;
}

export interface UsageView {
  id: string;
  label: string;
  description: string;
  model_id: string | null;
  lacks: string[];
}

export interface ViewerLocale {
  locale: string;
}
