/** The host's messages about downloads and the Market. See support/phrases.py. */

import type { Sentence } from "../messages/explain.ts";

export const SOURCE_PHRASES = {
  fetching: [null, "{source} を取得しています…", "正在获取 {source}…"],
  downloading: ["Downloading: {amount}", "ダウンロード中: {amount}", "正在下载：{amount}"],
  downloaded: ["Reading the package…", "パッケージを読み込み中…", "正在读取插件包…"],
  unknown_source: [
    null,
    "「{source}」は使えません。パッケージの URL、git+URL[@ref]、GitHub リポジトリのアドレス、market:SLUG のいずれかを指定してください。",
    "无法使用“{source}”。请提供插件包的 URL、git+URL[@ref]、GitHub 仓库地址或 market:SLUG。",
  ],
  source_off: [
    null,
    "{variable} が off のため、接続しません。",
    "{variable} 已设为 off，因此不会连接。",
  ],
  plain_http: [
    null,
    "{source} は暗号化されておらず、途中で改ざんされるおそれがあります。https を使ってください。",
    "{source} 未加密，可能在传输途中被篡改。请使用 https。",
  ],
  site_unreachable: [
    "{site} cannot be reached. Check the network, and try again.",
    "{site} に接続できません。ネットワークを確認して、もう一度お試しください。",
    "无法连接到 {site}。请检查网络后重试。",
  ],
  download_cut: [
    "The download from {site} was cut short. Try again.",
    "{site} からのダウンロードが途中で切れました。もう一度お試しください。",
    "从 {site} 的下载中途断开。请重试。",
  ],
  wrong_hash: [
    "{file} is refused: it has the wrong hash, so it is damaged or has been replaced.",
    "{file} のハッシュが一致しません。破損しているか差し替えられているため、インストールしません。",
    "{file} 的哈希值不符，可能已损坏或被替换，因此不予安装。",
  ],
  changed_since_plan: [
    "{file} has changed since you looked at it. Close this, and begin again.",
    "確認したあとで {file} の内容が変わりました。閉じて、最初からやり直してください。",
    "{file} 在你确认之后发生了变化。请关闭后重新开始。",
  ],
  not_in_market: [
    "The Market has no plugin “{slug}”.",
    "マーケットにプラグイン「{slug}」はありません。",
    "插件市场中没有“{slug}”。",
  ],
  yanked: [
    null,
    "{slug} {version} は作者が取り下げたため、インストールできません。",
    "{slug} {version} 已被作者撤回，无法安装。",
  ],
  other_id: [
    null,
    "{plugin} の更新パッケージの ID が別のもの（{other}）になっています。何も変更していません。",
    "{plugin} 的更新包使用了另一个 ID（{other}）。未做任何更改。",
  ],
  other_publisher: [
    null,
    "インストール済みの {plugin} は別の入手元のものです。{source} のものがそれを置き換え、設定・データ・権限を引き継ぎます。",
    "已安装的 {plugin} 来自其他来源。来自 {source} 的插件将取代它，并获得其设置、数据和权限。",
  ],
} satisfies Record<string, Sentence>;
