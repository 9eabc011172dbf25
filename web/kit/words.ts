type Translations = readonly [english: string, japanese: string, chinese: string];

/**
 * Makes a translator into the language of the page's `lang` attribute. Call it while rendering.
 *
 *     const t = words({ hello: ["Hello, {name}", "こんにちは、{name}", "你好，{name}"] });
 *     t("hello", { name: "Ada" });
 */
export function words<Key extends string>(phrases: Record<Key, Translations>) {
  return (key: Key, values: Record<string, string | number> = {}): string => {
    const [english, japanese, chinese] = phrases[key];
    const phrase = { ja: japanese, zh: chinese }[document.documentElement.lang.slice(0, 2)];
    return (phrase ?? english)
      .replace(/\{(\w+)\}/g, (placeholder, name) => String(values[name] ?? placeholder));
  };
}

/** The kit's own few words. */
export const word = words({
  cancel: ["Cancel", "キャンセル", "取消"],
  chooseFile: ["Choose or drop a file", "ファイルを選択またはドロップ", "选择或拖入文件"],
  close: ["Close", "閉じる", "关闭"],
  confirm: ["Confirm", "確認", "确认"],
  confirmQuestion: ["Are you sure?", "実行しますか？", "确定要执行吗？"],
  done: ["Done", "完了しました", "已完成"],
  download: ["Download", "ダウンロード", "下载"],
  empty: ["Nothing to show", "表示する項目がありません", "暂无内容"],
  error: ["Something went wrong", "エラーが発生しました", "出错了"],
  loading: ["Loading…", "読み込み中…", "加载中…"],
  no: ["No", "いいえ", "否"],
  noClipboard: [
    "The browser allows copying only over HTTPS.",
    "ブラウザーは HTTPS でのみコピーを許可します。",
    "浏览器仅允许在 HTTPS 下复制。",
  ],
  openPage: ["Open the page", "ページを開く", "打开页面"],
  pathCopied: ["Path copied", "パスをコピーしました", "已复制路径"],
  progress: ["Progress", "進行状況", "进度"],
  refresh: ["Refresh", "更新", "刷新"],
  required: ["This field is required", "必須項目です", "此项为必填"],
  retry: ["Try again", "再試行", "重试"],
  submit: ["Submit", "送信", "提交"],
  tooLarge: [
    "The file is larger than {size}",
    "ファイルが {size} を超えています",
    "文件大小超过 {size}",
  ],
  wrongType: ["This kind of file is not accepted", "この形式は使えません", "不支持此文件类型"],
  yes: ["Yes", "はい", "是"],
});
