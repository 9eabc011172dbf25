/** Pydantic's standard messages about a field, which reach the page as English text. */

import { fill, type Sentence } from "./explain.ts";

/** Each by how its English begins. The first that fits is used. */
const STANDARD: Sentence[] = [
  ["Field required", "必須項目です", "此项为必填"],
  ["Extra inputs are not permitted", "この項目は使えません", "不允许此项"],
  [
    "Input should be greater than or equal to {ge}",
    "{ge} 以上の値を入力してください",
    "请输入不小于 {ge} 的值",
  ],
  [
    "Input should be greater than {gt}",
    "{gt} より大きい値を入力してください",
    "请输入大于 {gt} 的值",
  ],
  [
    "Input should be less than or equal to {le}",
    "{le} 以下の値を入力してください",
    "请输入不大于 {le} 的值",
  ],
  ["Input should be less than {lt}", "{lt} より小さい値を入力してください", "请输入小于 {lt} 的值"],
  [
    "Input should be a multiple of {multiple_of}",
    "{multiple_of} の倍数を入力してください",
    "请输入 {multiple_of} 的倍数",
  ],
  ["Input should be a finite number", "有限の数値を入力してください", "请输入有限的数字"],
  ["Input should be a valid integer", "整数を入力してください", "请输入整数"],
  ["Input should be a valid number", "数値を入力してください", "请输入数字"],
  ["Input should be a valid string", "文字列を入力してください", "请输入文本"],
  ["Input should be a valid boolean", "true か false を指定してください", "请指定 true 或 false"],
  ["Input should be a valid list", "リストを入力してください", "请输入列表"],
  ["Input should be a valid dictionary", "キーと値の組を入力してください", "请输入键值对"],
  ["Input should be a valid datetime", "正しい日時を入力してください", "请输入有效的日期和时间"],
  ["Input should be a valid date", "正しい日付を入力してください", "请输入有效的日期"],
  ["Input should be in a valid time format", "正しい時刻を入力してください", "请输入有效的时间"],
  ["Input should be a valid timedelta", "正しい時間の長さを入力してください", "请输入有效的时长"],
  ["Input should be a valid URL", "正しい URL を入力してください", "请输入有效的 URL"],
  ["Input should be a valid UUID", "正しい UUID を入力してください", "请输入有效的 UUID"],
  ["Input should be a valid decimal", "数値を入力してください", "请输入数字"],
  [
    "String should have at least {min_length} character",
    "{min_length} 文字以上で入力してください",
    "请至少输入 {min_length} 个字符",
  ],
  [
    "String should have at most {max_length} character",
    "{max_length} 文字以内で入力してください",
    "最多可输入 {max_length} 个字符",
  ],
  [
    "String should match pattern '{pattern}'",
    "{pattern} の形式で入力してください",
    "格式须符合 {pattern}",
  ],
  [
    "{field_type} should have at least {min_length} item",
    "{min_length} 件以上必要です",
    "至少需要 {min_length} 项",
  ],
  [
    "{field_type} should have at most {max_length} item",
    "{max_length} 件までです",
    "最多 {max_length} 项",
  ],
];

const PATTERNS = STANDARD.map(([english]) => {
  const source = english!.replace(/\{(\w+)\}$/, "(?<$1>.+)").replace(/\{(\w+)\}/g, "(?<$1>.+?)");
  return new RegExp(`^${source}`);
});
const CHOICES = /^Input should be ((?:'.*'|-?\d.*))$/;
const ONE_OF: Sentence = [null, "次から選んでください: {choices}", "请从以下选项中选择：{choices}"];

/** What a plugin's model said of a field, in the viewer's language. Its own words stay. */
export function fieldText(message: string): string {
  const own = message.match(/^(?:Value error|Assertion failed), (.+)/s);
  if (own) return own[1]!;
  for (const [index, pattern] of PATTERNS.entries()) {
    const found = message.match(pattern);
    const [, japanese, chinese] = STANDARD[index]!;
    if (found) return fill([null, japanese, chinese], (name) => found.groups![name]) ?? message;
  }
  const choices = message.match(CHOICES)?.[1]?.replace(/ or (?!.* or )/, ", ");
  return fill(ONE_OF, () => choices) ?? message;
}
