import { words } from "../../kit/words.ts";

export const t = words({
  stopped: ["Stopped", "停止中", "已停止"],
  starting: ["Starting", "起動中", "正在启动"],
  running: ["Running", "稼働中", "运行中"],
  unresponsive: ["Not responding", "応答なし", "无响应"],
  stopping: ["Stopping", "停止処理中", "正在停止"],
  load_failed: ["Failed to load", "読み込み失敗", "加载失败"],
  start_failed: ["Failed to start", "起動失敗", "启动失败"],
  crashed: ["Crashed", "異常終了", "已崩溃"],
  offline: ["Offline", "オフライン", "离线"],
  disabled: ["Disabled", "無効", "已禁用"],
  degraded: ["Running with errors", "エラーあり", "运行中（有错误）"],
  rolledBack: ["Upgrade rolled back", "更新を差し戻し済み", "升级已回滚"],
  node: ["on {node}", "{node} 上", "位于 {node}"],

  start: ["Start", "起動", "启动"],
  stop: ["Stop", "停止", "停止"],
  reload: ["Reload", "再読み込み", "重新加载"],
  uninstall: ["Uninstall", "アンインストール", "卸载"],
  actOn: ["{action} {name}", "{name} を{action}", "{action} {name}"],
  more: ["More actions for {name}", "{name} のその他の操作", "{name} 的更多操作"],
  enabled: ["Enabled", "有効", "启用"],
  auto_start: ["Auto-start", "自動起動", "自动启动"],
  alwaysStarts: [
    "It was named on the command line, so it always starts.",
    "コマンドラインで指定されたため、常に起動します。",
    "已在命令行中指定，因此总会启动。",
  ],

  panel: ["Panel", "パネル", "面板"],
  entries: ["Entries", "エントリー", "入口"],
  guide: ["Guide", "ガイド", "指南"],
  config: ["Config", "設定", "配置"],
  details: ["Details", "詳細", "详情"],
});
