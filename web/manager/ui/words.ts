import { words } from "../../kit/words.ts";

/** The names of the views, and the few words that many of them use. */
export const common = words({
  plugins: ["Plugins", "プラグイン", "插件"],
  discover: ["Discover", "見つける", "发现"],
  "mcp-servers": ["MCP servers", "MCP サーバー", "MCP 服务器"],
  chat: ["Chat", "チャット", "聊天"],
  history: ["Runs", "実行履歴", "运行记录"],
  logs: ["Logs", "ログ", "日志"],
  bus: ["Bus", "バス", "总线"],
  performance: ["Performance", "パフォーマンス", "性能"],
  access: ["Access", "アクセス権", "访问权限"],
  settings: ["Settings", "設定", "设置"],
  docs: ["HTTP API", "HTTP API", "HTTP API"],

  plugin: ["Plugin", "プラグイン", "插件"],
  allPlugins: ["All plugins", "すべてのプラグイン", "全部插件"],
  noMatch: ["Nothing matches", "一致する項目がありません", "没有匹配项"],
  status: ["Status", "状態", "状态"],
  time: ["Time", "時刻", "时间"],
  arguments: ["Arguments", "引数", "参数"],
  run: ["Run", "実行", "运行"],
  name: ["Name", "名前", "名称"],
  open: ["Open", "開く", "打开"],
  create: ["Create", "作成", "创建"],
  edit: ["Edit", "編集", "编辑"],
  copy: ["Copy", "コピー", "复制"],
  remove: ["Remove", "削除", "移除"],
  removeNamed: ["Remove {name}", "{name} を削除", "移除 {name}"],
  save: ["Save", "保存", "保存"],
  saved: ["Saved", "保存しました", "已保存"],
});
