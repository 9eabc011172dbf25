import { words } from "../../kit/words.ts";

export const t = words({
  about: [
    "Each server runs as a plugin, and its tools as entries.",
    "各サーバーはプラグインとして動き、ツールはそのエントリーになります。",
    "每个服务器作为一个插件运行，其工具就是入口。",
  ],
  none: ["No MCP servers yet", "MCP サーバーはまだありません", "还没有 MCP 服务器"],
  add: ["Add a server", "サーバーを追加", "添加服务器"],
  removeEffect: [
    "It is stopped and taken out of the file. Its sign-in and approvals are forgotten.",
    "サーバーを停止してファイルから削除します。サインインと承認も消去されます。",
    "该服务器将被停止并从文件中删除，其登录状态和批准记录也会被清除。",
  ],
  file: ["They are saved in {file}", "保存先: {file}", "保存在 {file}"],
  reload: ["Read the file again", "ファイルを再読み込み", "重新读取文件"],
  off: ["Disabled", "無効", "已禁用"],
  notLoaded: ["Not loaded", "未読み込み", "未加载"],
  signIn: ["Sign in", "サインイン", "登录"],
  signOut: ["Sign out", "サインアウト", "退出登录"],
  signedIn: ["Signed in", "サインイン済み", "已登录"],
  needsSignIn: ["Needs a sign-in", "サインインが必要", "需要登录"],

  nameTaken: [
    "Another server has this name.",
    "同じ名前のサーバーがあります。",
    "已有同名的服务器。",
  ],
  kind: ["Where it runs", "実行場所", "运行位置"],
  local: ["On this host", "このホスト", "本主机"],
  remote: ["At a URL", "URL", "远程地址"],
  command: ["Command", "コマンド", "命令"],
  commandHelp: [
    "The program alone. It is not confined, so it can do all that you can.",
    "プログラム名だけを入力します。隔離されないため、あなたと同じ権限で動きます。",
    "只填写程序名。它不受隔离，拥有与你相同的权限。",
  ],
  args: ["Arguments", "引数", "参数"],
  argsHelp: [
    "One on each line, without quotes.",
    "1 行に 1 つ、引用符なしで。",
    "每行一个，不加引号。",
  ],
  env: ["Environment variables", "環境変数", "环境变量"],
  cwd: ["Working folder", "作業フォルダー", "工作目录"],
  url: ["URL", "URL", "URL"],
  badUrl: [
    "Begin with http:// or https://.",
    "http:// か https:// で始めてください。",
    "请以 http:// 或 https:// 开头。",
  ],
  headers: ["Headers", "ヘッダー", "请求头"],
  lines: [
    "Write each line as {form}",
    "各行を {form} の形で書いてください。",
    "每行请写成 {form}",
  ],
  oauth: [
    "OAuth client, if the service has given you one",
    "OAuth クライアント（サービスから発行された場合）",
    "OAuth 客户端（如果服务方已发放）",
  ],
  clientId: ["Client ID", "クライアント ID", "客户端 ID"],
  clientSecret: ["Client secret", "クライアントシークレット", "客户端密钥"],
  enabled: ["Enabled", "有効", "启用"],
  hidden: [
    "Leave a [hidden …] value as it is to keep it.",
    "[hidden …] の値は、そのままにすると保持されます。",
    "[hidden …] 的值保持不变即可保留。",
  ],
});
