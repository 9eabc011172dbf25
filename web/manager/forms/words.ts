import { words } from "../../kit/words.ts";

export const t = words({
  notNumber: ["Enter a number", "数値を入力してください", "请输入数字"],
  notInteger: ["Enter a whole number", "整数を入力してください", "请输入整数"],
  notJson: [
    "This is not valid JSON: {cause}",
    "JSON が正しくありません: {cause}",
    "JSON 无效：{cause}",
  ],
  notObject: ["Enter a JSON object", "JSON オブジェクトを入力してください", "请输入 JSON 对象"],
  notArray: ["Enter a JSON array", "JSON 配列を入力してください", "请输入 JSON 数组"],
  minimum: ["At least {limit}", "{limit} 以上", "不小于 {limit}"],
  maximum: ["At most {limit}", "{limit} 以下", "不大于 {limit}"],
  exclusiveMinimum: ["More than {limit}", "{limit} より大きい値", "大于 {limit}"],
  exclusiveMaximum: ["Less than {limit}", "{limit} 未満", "小于 {limit}"],
  multipleOf: ["A multiple of {limit}", "{limit} の倍数", "{limit} 的倍数"],
  minLength: ["Minimum length: {limit}", "{limit} 文字以上", "至少 {limit} 个字符"],
  maxLength: ["Maximum length: {limit}", "{limit} 文字以内", "最多 {limit} 个字符"],
  minItems: ["Minimum items: {limit}", "{limit} 件以上", "至少 {limit} 项"],
  maxItems: ["Maximum items: {limit}", "{limit} 件以内", "最多 {limit} 项"],
  pattern: ["Must match {limit}", "{limit} に一致する値", "须匹配 {limit}"],
  default: ["Default: {value}", "既定値: {value}", "默认值：{value}"],
  jsonOrText: ["JSON or plain text", "JSON またはテキスト", "JSON 或纯文本"],
  unset: ["Not set", "未指定", "未设置"],
  set: ["Set {name}", "{name} を指定", "设置 {name}"],
  add: ["Add", "追加", "添加"],
  slider: ["Slider", "スライダー", "滑块"],
});
