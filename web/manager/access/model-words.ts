import { words } from "../../kit/words.ts";

export const t = words({
  title: ["Its use of your model", "モデルの使用", "模型的使用"],
  today: [
    "Today: {used} of {budget} tokens",
    "今日: {used} / {budget} トークン",
    "今天：{used} / {budget} token",
  ],
  over: ["Budget reached", "上限に到達", "已达预算"],
  budget: ["Tokens a day", "1 日のトークン上限", "每日 token 预算"],
  budgetHelp: [
    "Past this, its requests are refused until midnight. Leave it empty for {tokens}.",
    "超えると、午前 0 時までリクエストを拒否します。空欄なら {tokens} です。",
    "超出后，它的请求会被拒绝，直到午夜。留空则为 {tokens}。",
  ],
  byDefault: ["Default ({name})", "既定（{name}）", "默认（{name}）"],
  noModel: ["No model is set", "モデルが未設定です", "尚未设置模型"],
  lacksImages: [
    "It needs a model that takes images.",
    "画像を扱えるモデルが必要です。",
    "它需要支持图片的模型。",
  ],
  lacksTools: [
    "It needs a model that calls tools.",
    "ツールを呼び出せるモデルが必要です。",
    "它需要支持工具调用的模型。",
  ],
  spending: ["Tokens that plugins have used", "プラグインが使ったトークン", "插件已用的 token"],
  day: ["Day", "日付", "日期"],
  requests: ["Requests", "リクエスト", "请求数"],
  input_tokens: ["Tokens in", "入力トークン", "输入 token"],
  output_tokens: ["Tokens out", "出力トークン", "输出 token"],
  usedToday: ["Today", "今日", "今天"],
  usedLately: ["Last 31 days", "直近 31 日", "最近 31 天"],
  allByDay: ["All plugins, by day", "全プラグインの日別合計", "全部插件的每日合计"],
});
