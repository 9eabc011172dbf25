import { words } from "../../kit/words.ts";

export const t = words({
  base: ["Base", "ベース", "基础配置"],
  layer: ["Profile", "プロファイル", "配置方案"],
  active: ["{name} (active)", "{name}（使用中）", "{name}（使用中）"],
  activate: ["Make active", "これを使う", "设为当前"],
  create: ["New profile", "新しいプロファイル", "新建方案"],
  aboutProfiles: [
    "A profile holds only the values that differ from the base.",
    "プロファイルには、ベースと異なる値だけが保存されます。",
    "方案只保存与基础配置不同的值。",
  ],
  delete: ["Delete", "削除", "删除"],
  deleteQuestion: [
    "Delete the profile {name}?",
    "プロファイル {name} を削除しますか？",
    "要删除方案 {name} 吗？",
  ],
  overridden: [
    "The profile {name} is active, and its values win over these.",
    "プロファイル {name} が使用中のため、その値が優先されます。",
    "方案 {name} 正在使用，其中的值优先于此处。",
  ],
  editor: ["Editor", "編集方法", "编辑方式"],
  form: ["Form", "フォーム", "表单"],
  revert: ["Revert", "元に戻す", "还原"],
  unsaved: ["Unsaved changes", "未保存の変更があります", "有未保存的更改"],
  unsavedElsewhere: ["Config not saved yet:", "未保存の設定:", "尚未保存的配置："],
  changedElsewhere: [
    "This was changed elsewhere while you were editing. Revert to see that change, or save again to replace it.",
    "編集中に別の場所で変更されました。その変更を見るには元に戻し、上書きするにはもう一度保存してください。",
    "编辑期间，此项已在别处被更改。还原可查看该更改，再次保存则会覆盖它。",
  ],
  changes: ["Your changes", "変更内容", "你的更改"],
  noChanges: [
    "Write here, as TOML, only what should differ from the defaults.",
    "既定値から変更する項目だけを TOML で記述します。",
    "在此用 TOML 写下与默认值不同的项即可。",
  ],
  noConfig: [
    "This plugin declares no settings. What you write here, as TOML, becomes its config.",
    "このプラグインは設定を宣言していません。ここに TOML で書いた内容が設定になります。",
    "此插件未声明任何设置。在此写入的 TOML 将成为其配置。",
  ],
  merged: ["With the defaults", "既定値を含む設定", "合并默认值后"],
  notTaken: [
    "Saved, but the plugin could not take the change",
    "保存しましたが、プラグインは変更を反映できませんでした",
    "已保存，但插件未能应用此更改",
  ],
  mayNeedReload: [
    "Saved. If the plugin reads this only when it starts, reload it.",
    "保存しました。起動時にだけ読み込む設定の場合は、再読み込みしてください。",
    "已保存。如果插件只在启动时读取此配置，请重新加载。",
  ],
});
