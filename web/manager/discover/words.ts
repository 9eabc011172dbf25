import { words } from "../../kit/words.ts";

export const t = words({
  about: [
    "Plugins from N.E.K.O's Market. You see what one may do before it is installed.",
    "N.E.K.O のマーケットにあるプラグインです。インストールの前に、必要な権限を確認できます。",
    "来自 N.E.K.O 插件市场的插件。安装前可以查看它将获得的权限。",
  ],
  search: ["Search the Market", "マーケットを検索", "搜索插件市场"],
  unavailable: ["The Market is not available", "マーケットを利用できません", "插件市场不可用"],
  downloads: ["Downloads: {count}", "ダウンロード {count} 回", "下载 {count} 次"],
  noRelease: ["No release yet", "未リリース", "尚未发布"],
  installed: ["Installed", "インストール済み", "已安装"],
  install: ["Install…", "インストール…", "安装…"],
  installNamed: ["Install {name}", "{name} をインストール", "安装 {name}"],
  previous: ["Previous", "前へ", "上一页"],
  next: ["Next", "次へ", "下一页"],
  page: ["Page {page} of {pages}", "{page} / {pages} ページ", "第 {page} 页，共 {pages} 页"],
  repository: ["Source code", "ソースコード", "源代码"],
  noReadme: ["It has no README.", "README はありません。", "没有 README。"],
  back: ["All of the Market", "マーケットの一覧", "插件市场列表"],

  fromAddress: ["From an address", "アドレスから", "从地址安装"],
  addressTitle: ["Install from an address", "アドレスからインストール", "从地址安装"],
  address: ["Address", "アドレス", "地址"],
  addressHelp: [
    "A package's URL, a GitHub repository, git+URL[@ref] or market:SLUG.",
    "パッケージの URL、GitHub リポジトリ、git+URL[@ref]、market:SLUG のいずれか。",
    "插件包的 URL、GitHub 仓库、git+URL[@ref] 或 market:SLUG。",
  ],
  continue: ["Continue", "続ける", "继续"],

  check: ["Check for updates", "更新を確認", "检查更新"],
  checking: ["Checking…", "確認中…", "正在检查…"],
  upToDate: ["Everything is up to date", "すべて最新です", "全部已是最新版本"],
  found: ["Updates found: {count}", "更新が {count} 件あります", "发现 {count} 个更新"],
  unchecked: [
    "{name} could not be checked: {cause}",
    "{name} の更新を確認できません: {cause}",
    "无法检查 {name} 的更新：{cause}",
  ],
  update: ["Update to {version}", "{version} に更新", "更新到 {version}"],
  source: ["Came from", "入手元", "来源"],
  revision: ["Revision", "リビジョン", "修订版本"],
});
