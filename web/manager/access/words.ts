import { words } from "../../kit/words.ts";
import type { RightKind, RightView } from "../../replies.ts";

const rightWords = words<RightKind>({
  network: ["Use the network", "ネットワークを使う", "使用网络"],
  programs: ["Start other programs", "他のプログラムを起動する", "启动其他程序"],
  conversation: ["Read your conversation", "会話を読む", "读取你的对话"],
  model: ["Use your model", "モデルを使う", "使用你的模型"],
  desktop: [
    "Use your screen, keyboard and sound",
    "画面、キーボード、音声を使う",
    "使用你的屏幕、键盘和声音",
  ],
  read: ["Read {target}", "{target} を読む", "读取 {target}"],
  write: ["Read and change {target}", "{target} を読み書きする", "读取并修改 {target}"],
  env: ["Read the variable {target}", "環境変数 {target} を読む", "读取环境变量 {target}"],
  call: ["Call the plugin {target}", "プラグイン {target} を呼び出す", "调用插件 {target}"],
  everything: ["Do everything that you can do", "あなたと同じことをすべて行う", "做你能做的一切"],
});

/** What follows from a right, where its name does not say so. */
export const consequence = words({
  network: [
    "It can send what it knows to anyone.",
    "知っている情報をどこへでも送れます。",
    "它可以把所知的信息发送给任何人。",
  ],
  programs: [
    "They get no more rights than it has.",
    "起動したプログラムの権限は、このプラグインと同じです。",
    "这些程序的权限不会超过该插件。",
  ],
  conversation: [
    "Also the images that the model saw, and what other plugins are asked and say.",
    "モデルが見た画像や、他のプラグインへの依頼と発言も含みます。",
    "也包括模型看到的图像，以及其他插件收到的请求和发出的消息。",
  ],
  model: [
    "It never sees your key.",
    "API キーがプラグインに渡ることはありません。",
    "它不会看到你的密钥。",
  ],
  desktop: [
    "It can see and type into your other windows.",
    "他のウィンドウを見たり、入力したりできます。",
    "它可以查看你的其他窗口并向其中输入。",
  ],
  call: [
    "Through that plugin, it can do what that one may do.",
    "そのプラグインを通じて、そのプラグインの権限を使えます。",
    "它可以借助该插件使用该插件的权限。",
  ],
  everything: [
    "It is not confined, and can read your files and your keys.",
    "制限がなくなり、ファイルやキーも読めるようになります。",
    "它不受任何限制，可以读取你的文件和密钥。",
  ],
});

export const t = words({
  about: [
    "What each plugin may do beyond its own folders.",
    "各プラグインが自分のフォルダーの外でできることです。",
    "各插件在自己的文件夹之外可以做的事。",
  ],
  may: ["It may", "できること", "它可以"],
  mayAsk: ["It may later ask to", "後で求めることがある権限", "它以后可能会请求"],
  nothing: [
    "Use only its own folders",
    "自分のフォルダーだけを使う",
    "仅使用自己的文件夹",
  ],
  isNew: ["New", "追加", "新增"],
  change: ["Change", "変更", "更改"],
  changeFor: ["Change what {name} may do", "{name} の権限を変更", "更改 {name} 的权限"],
  authorSays: ["The author says: {reason}", "作者の説明: {reason}", "作者说明：{reason}"],
  hosts: [
    "The author says that it connects to {hosts}.",
    "作者によると、接続先は {hosts} です。",
    "作者称它会连接 {hosts}。",
  ],
  yourFiles: ["files that you choose", "あなたが選んだファイル", "你选择的文件"],
  restarts: [
    "A running plugin may be restarted for a change.",
    "変更すると、実行中のプラグインが再起動することがあります。",
    "更改后，正在运行的插件可能会重启。",
  ],

  sandboxed: ["Sandboxed", "サンドボックス", "沙箱"],
  guarded: ["Guarded", "簡易保護", "基本防护"],
  none: ["Not confined", "制限なし", "不受限制"],
  sandboxedAbout: [
    "The system holds it to these rights, whatever code it runs.",
    "どんなコードを実行しても、OS がこれらの権限の範囲に制限します。",
    "无论它运行什么代码，系统都会将它限制在这些权限之内。",
  ],
  guardedAbout: [
    "Only its Python code is held to these rights. Native code can get round them, so use only plugins that you trust.",
    "制限されるのは Python のコードだけです。ネイティブコードは制限を回避できるため、信頼できるプラグインだけを使ってください。",
    "只有它的 Python 代码受这些权限约束。原生代码可以绕过限制，因此请只使用你信任的插件。",
  ],
  noneAbout: [
    "It can do everything that you can do.",
    "あなたと同じことがすべてできます。",
    "它可以做你能做的一切。",
  ],

  add: ["Allow more", "権限を追加", "添加权限"],
  kind: ["Kind of right", "権限の種類", "权限类型"],
  read: ["Read a file or folder", "ファイルやフォルダーを読む", "读取文件或文件夹"],
  write: ["Change a file or folder", "ファイルやフォルダーを書き換える", "修改文件或文件夹"],
  env: ["Read an environment variable", "環境変数を読む", "读取环境变量"],
  call: ["Call another plugin", "他のプラグインを呼び出す", "调用其他插件"],
  readTarget: ["Its full path", "フルパス", "完整路径"],
  writeTarget: ["Its full path", "フルパス", "完整路径"],
  envTarget: ["Its name", "変数名", "变量名"],
  callTarget: ["Its id", "プラグイン ID", "插件 ID"],
  unconfine: [
    "Let {name} do everything?",
    "{name} にすべてを許可しますか？",
    "要允许 {name} 做任何事吗？",
  ],

  asks: ["{name} asks for a right", "{name} が権限を求めています", "{name} 请求一项权限"],
  waiting: ["Asks for a right", "権限を要求中", "请求权限"],
  tried: ["It tried to {attempt}", "試みた操作: {attempt}", "它尝试的操作：{attempt}"],
  allow: ["Allow", "許可", "允许"],
  deny: ["Don't allow", "許可しない", "不允许"],
  wasDenied: ["You have denied this", "拒否済み", "你已拒绝"],

  question: [
    "May the AI run “{title}” of {name}?",
    "AI が {name} の「{title}」を実行してもよいですか？",
    "允许 AI 运行 {name} 的“{title}”吗？",
  ],
  dangerous: ["Dangerous", "要注意", "有风险"],
  pushedBy: [
    "You did not ask for this. It follows a message from {names}.",
    "あなたの依頼ではなく、{names} からのメッセージがきっかけです。",
    "这不是你的请求，而是由 {names} 的消息引起的。",
  ],
  calledBy: [
    "The call comes through {name}.",
    "{name} を経由した呼び出しです。",
    "该调用通过 {name} 发起。",
  ],
  byMcp: [
    "The call comes from an MCP client.",
    "MCP クライアントからの呼び出しです。",
    "该调用来自 MCP 客户端。",
  ],
  until: [
    "It is refused at {time} if you do not answer.",
    "{time} までに回答がなければ拒否されます。",
    "若到 {time} 仍未回答，将被拒绝。",
  ],
  awaited: ["Waiting for you", "回答待ち", "等待你的回答"],
  once: ["Once", "今回のみ", "仅此一次"],
  always: ["Always", "常に許可", "始终允许"],
  no: ["No", "拒否", "拒绝"],

  tools: ["When the AI calls it", "AI から呼び出されたとき", "当 AI 调用它时"],
  toolsAbout: [
    "By default you are asked about a dangerous tool, and about a call that another plugin's message has set off.",
    "既定では、要注意のツールと、他のプラグインのメッセージがきっかけの呼び出しについて確認します。",
    "默认情况下，有风险的工具以及由其他插件的消息引起的调用会先询问你。",
  ],
  allTools: ["All its tools", "すべてのツール", "它的所有工具"],
  byDefault: ["Default", "既定", "默认"],
  asAbove: ["As above", "上と同じ", "同上"],
  ask: ["Ask", "確認する", "询问"],
  refuse: ["Deny", "拒否", "拒绝"],
});

export function nameOf({ kind, target }: Pick<RightView, "kind" | "target">): string {
  const isPath = kind === "read" || kind === "write";
  return rightWords(kind, { target: target || (isPath ? t("yourFiles") : "…") });
}
