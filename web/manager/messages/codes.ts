/** What comes first when a message has no phrase. The host's English follows it. */

import type { Code } from "../../replies.ts";
import type { Sentence } from "./explain.ts";

/** The codes of the usual warnings about a plugin's pages, and one for every other warning. */
type WarningCode = "missing_entry" | "entry_not_found" | "ui_context_failed" | "warning";

export const BY_CODE: Record<Code | WarningCode, Sentence> = {
  VALIDATION_ERROR: [null, "入力内容が正しくありません。", "输入的内容有误。"],
  INVALID_FILE: [null, "ファイルの内容に問題があります。", "文件内容有误。"],
  PLUGIN_DISABLED: [
    null,
    "プラグインが無効です。先に有効にしてください。",
    "插件已禁用。请先启用。",
  ],
  PLUGIN_DEPENDENCY_CHECK_FAILED: [
    null,
    "必要な別のプラグインがないか、競合しています。",
    "所依赖的插件缺失或存在冲突。",
  ],
  PLUGIN_PYTHON_DEPENDENCIES_MISSING: [
    null,
    "必要なライブラリを用意できません。",
    "无法准备所需的依赖库。",
  ],
  UNAUTHORIZED: [null, "サインインが必要です。", "需要登录。"],
  FORBIDDEN: [null, "この操作は許可されていません。", "不允许此操作。"],
  PLUGIN_UI_ACTION_FORBIDDEN: [
    null,
    "このページには、その操作の権限がありません。",
    "此页面无权执行该操作。",
  ],
  CALL_NOT_APPROVED: [null, "この呼び出しは承認されませんでした。", "该调用未获批准。"],
  PLUGIN_PERMISSION_DENIED: [null, "プラグインに必要な権限がありません。", "插件缺少所需的权限。"],
  PLUGIN_UPGRADE_NEEDS_RIGHTS: [
    null,
    "新しいバージョンには追加の権限が必要です。",
    "新版本需要更多权限。",
  ],
  NOT_FOUND: [null, "対象が見つかりません。", "找不到所需的内容。"],
  PLUGIN_NOT_FOUND: [null, "プラグインが見つかりません。", "找不到该插件。"],
  PLUGIN_NOT_RUNNING: [null, "プラグインが起動していません。", "插件未在运行。"],
  PLUGIN_UI_ACTION_NOT_FOUND: [null, "プラグインにその操作はありません。", "插件没有该操作。"],
  PLUGIN_UI_SURFACE_NOT_FOUND: [null, "プラグインにそのページはありません。", "插件没有该页面。"],
  RUN_NOT_FOUND: [null, "その実行記録はないか、期限が切れています。", "该运行记录不存在或已过期。"],
  CONFLICT: [null, "現在の状態では実行できません。", "当前状态下无法执行。"],
  MODEL_NOT_SET: [
    null,
    "モデルが未設定です。「設定」で指定してください。",
    "尚未设置模型。请在“设置”中指定。",
  ],
  TOO_LARGE: [null, "サイズが上限を超えています。", "大小超出上限。"],
  MALFORMED_BODY: [null, "リクエストの形式が正しくありません。", "请求格式有误。"],
  BUSY: [null, "処理が混み合っています。しばらくお待ちください。", "当前繁忙，请稍后再试。"],
  CANCELED: [null, "キャンセルされました。", "已取消。"],
  INTERNAL: [null, "予期しないエラーが発生しました。", "发生了意外错误。"],
  PLUGIN_START_FAILED: [null, "プラグインを正常に実行できません。", "插件无法正常运行。"],
  PLUGIN_UI_ACTION_FAILED: [null, "プラグインの操作に失敗しました。", "插件操作失败。"],
  PLUGIN_UPGRADE_ROLLED_BACK: [
    null,
    "新しいバージョンが起動しないため、元に戻しました。",
    "新版本无法启动，已回滚。",
  ],
  MODEL_FAILED: [null, "モデルから応答を得られませんでした。", "未能获得模型的回复。"],
  DOWNLOAD_FAILED: [null, "ダウンロードに失敗しました。", "下载失败。"],
  NOT_READY: [null, "プラグインまたはホストが、まだ応答できません。", "插件或主机尚未就绪。"],
  TIMEOUT: [null, "時間内に完了しませんでした。", "未能在限定时间内完成。"],
  STORAGE_ERROR: [null, "ファイルの読み書きに失敗しました。", "读写文件失败。"],
  missing_entry: [
    null,
    "ページのファイルが plugin.toml に指定されていません。",
    "plugin.toml 中没有指定页面的文件。",
  ],
  entry_not_found: [
    null,
    "plugin.toml に指定されたページのファイルがありません。",
    "plugin.toml 中指定的页面文件不存在。",
  ],
  ui_context_failed: [null, "パネルの状態を取得できません。", "无法获取面板的状态。"],
  warning: [null, "確認が必要な点があります。", "有一项需要注意的问题。"],
};
