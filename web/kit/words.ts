/** The kit's own few words, in the language of the page's `lang` attribute. */

const WORDS = {
  cancel: ["Cancel", "キャンセル", "取消"],
  chooseFile: ["Choose or drop a file", "ファイルを選択またはドロップ", "选择或拖入文件"],
  close: ["Close", "閉じる", "关闭"],
  confirm: ["Confirm", "確認", "确认"],
  confirmQuestion: ["Are you sure?", "実行しますか？", "确定要执行吗？"],
  done: ["Done", "完了しました", "已完成"],
  download: ["Download", "ダウンロード", "下载"],
  empty: ["Nothing to show", "表示する項目がありません", "暂无内容"],
  error: ["Something went wrong", "エラーが発生しました", "出错了"],
  invalid: ["This value is not valid", "値が正しくありません", "值无效"],
  loading: ["Loading…", "読み込み中…", "加载中…"],
  missingPage: [
    "This page's file is missing",
    "ページのファイルがありません",
    "找不到此页面的文件",
  ],
  no: ["No", "いいえ", "否"],
  openPage: ["Open the page", "ページを開く", "打开页面"],
  pathCopied: ["Path copied", "パスをコピーしました", "已复制路径"],
  progress: ["Progress", "進行状況", "进度"],
  refresh: ["Refresh", "更新", "刷新"],
  required: ["This field is required", "必須項目です", "此项为必填"],
  retry: ["Try again", "再試行", "重试"],
  stopped: [
    "This plugin is not running. Start it to use this page.",
    "このプラグインは停止中です。このページを使うには起動してください。",
    "此插件未运行。启动后即可使用此页面。",
  ],
  submit: ["Submit", "送信", "提交"],
  tooLarge: ["The file is larger than", "ファイルサイズの上限:", "文件大小超过"],
  viewLogs: ["View logs", "ログを表示", "查看日志"],
  wrongType: ["This kind of file is not accepted", "この形式は使えません", "不支持此文件类型"],
  yes: ["Yes", "はい", "是"],
} as const;

export function word(key: keyof typeof WORDS): string {
  const [english, japanese, chinese] = WORDS[key];
  const language = document.documentElement.lang.slice(0, 2);
  return language === "ja" ? japanese : language === "zh" ? chinese : english;
}
