import { words } from "../../kit/words.ts";

export const t = words({
  queued: ["Queued", "待機中", "排队中"],
  running: ["Running", "実行中", "运行中"],
  cancel_requested: ["Canceling", "キャンセル中", "正在取消"],
  succeeded: ["Succeeded", "成功", "成功"],
  failed: ["Failed", "失敗", "失败"],
  canceled: ["Canceled", "キャンセル済み", "已取消"],
  timeout: ["Timed out", "タイムアウト", "已超时"],
  finishing: ["Still finishing", "終了待ち", "仍在收尾"],
  aboutFinishing: [
    "This entry cannot be interrupted, so it is still at work. Its result will be dropped. To end it now, reload the plugin.",
    "このエントリーは中断できないため、処理が続いています。結果は破棄されます。すぐに止めるにはプラグインを再読み込みしてください。",
    "此入口无法中断，因此仍在执行，其结果将被丢弃。如需立即结束，请重新加载插件。",
  ],
  refused: [
    "The arguments were not accepted",
    "引数が受け付けられませんでした",
    "参数未被接受",
  ],

  outcome: ["Outcome", "実行結果", "运行结果"],
  result: ["Result", "戻り値", "返回值"],
  modelView: ["What the AI sees", "AI に渡る内容", "AI 看到的内容"],
  onlyFields: [
    "Only the llm_result_fields: {fields}",
    "llm_result_fields のみ: {fields}",
    "仅 llm_result_fields：{fields}",
  ],
  allFields: [
    "Every field: the entry declares no llm_result_fields.",
    "llm_result_fields の宣言がないため、すべてのフィールドが渡ります。",
    "该入口未声明 llm_result_fields，因此所有字段均可见。",
  ],
  passive: [
    "Nothing: the plugin is passive, so the AI is not offered this entry.",
    "何も渡りません。プラグインが passive のため、AI はこのエントリーを呼び出せません。",
    "无：插件为 passive，AI 无法调用此入口。",
  ],
  hidden: [
    "Nothing: the entry's metadata hides it from the AI.",
    "何も渡りません。このエントリーは metadata で AI から隠されています。",
    "无：此入口的 metadata 已将其对 AI 隐藏。",
  ],
  cut: [
    "This is the beginning of {size}. Download it to see the rest.",
    "{size} の先頭部分です。全体はダウンロードしてください。",
    "仅显示 {size} 的开头，请下载查看全部内容。",
  ],
  exports: ["Exports", "エクスポート", "导出"],
  export: ["Export {number}", "エクスポート {number}", "导出 {number}"],
  latestExports: [
    "The latest {shown} of {count}",
    "{count} 件中、最新の {shown} 件",
    "共 {count} 项，显示最新 {shown} 项",
  ],
  eta: ["{time} left", "残り {time}", "剩余 {time}"],
  copy: ["Copy", "コピー", "复制"],

  about: [
    "The latest calls, kept until the host stops.",
    "最近の呼び出しです。ホストの停止まで保持されます。",
    "最近的调用记录，保留至主机停止。",
  ],
  all: ["All", "すべて", "全部"],
  active: ["In progress", "進行中", "进行中"],
  entry: ["Entry", "エントリー", "入口"],
  caller: ["Caller", "呼び出し元", "调用方"],
  duration: ["Duration", "所要時間", "耗时"],
  none: ["No runs", "実行履歴はありません", "暂无运行记录"],
  more: ["Show more", "さらに表示", "显示更多"],
  repeat: ["Run again", "再実行", "再次运行"],
  edit: ["Edit the arguments", "引数を編集", "编辑参数"],
});
