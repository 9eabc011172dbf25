import { words } from "../../kit/words.ts";

export const t = words({
  title: ["Bridge to N.E.K.O", "N.E.K.O へのブリッジ", "连接 N.E.K.O"],
  about: [
    "Install the bridge in N.E.K.O, and its character can use the plugins that run here.",
    "ブリッジを N.E.K.O にインストールすると、ここで動くプラグインをキャラクターが使えます。",
    "把桥接插件安装到 N.E.K.O 后，它的角色就能使用在这里运行的插件。",
  ],
  download: ["Download the bridge", "ブリッジをダウンロード", "下载桥接插件"],
  secret: [
    "The file holds the token {token}. Keep it secret: whoever has it can call your plugins " +
    "and read their messages.",
    "このファイルにはトークン {token} が入っています。持っている人はプラグインを呼び出し、" +
    "そのメッセージを読めるため、他人に渡さないでください。",
    "该文件含有令牌 {token}。请勿外传：持有它的人可以调用你的插件并读取其消息。",
  ],
  samePort: [
    "N.E.K.O wants port 48916 for itself. On the same machine, start nekohost with --port 48930.",
    "ポート 48916 は N.E.K.O も使います。同じマシンでは、nekohost を --port 48930 で起動してください。",
    "N.E.K.O 自己也要使用端口 48916。在同一台电脑上，请用 --port 48930 启动 nekohost。",
  ],
  off: ["Not connected", "未接続", "未连接"],
  connected: ["Connected", "接続中", "已连接"],
  waiting: ["Waiting for N.E.K.O", "N.E.K.O を待っています", "等待 N.E.K.O"],
  holding: [
    "N.E.K.O has gone. Messages wait ten minutes for it, and then go to the chat here.",
    "N.E.K.O との接続が切れました。メッセージは 10 分間待ち、その後はここのチャットに届きます。",
    "与 N.E.K.O 的连接已断开。消息会等待十分钟，之后转到这里的聊天。",
  ],
  offers: ["Entries and tools", "エントリーとツール", "入口和工具"],
  held: ["Messages waiting", "待機中のメッセージ", "等待中的消息"],
  token: ["Token", "トークン", "令牌"],
  unpair: ["End the pairing", "ペアリングを解除", "解除配对"],
  unpairEffect: [
    "The token {token} is revoked. To connect again, N.E.K.O needs a new download.",
    "トークン {token} を無効にします。再接続するには、新しくダウンロードする必要があります。",
    "令牌 {token} 将被撤销。要再次连接，需要重新下载。",
  ],
  lacks: [
    "This N.E.K.O lacks some features:",
    "この N.E.K.O には一部の機能がありません:",
    "此版本的 N.E.K.O 缺少部分功能：",
  ],
});

const WITHOUT = {
  tools: [
    "LLM tools are offered as entries, and their images are left out.",
    "LLM ツールはエントリーとして提供され、画像は省かれます。",
    "LLM 工具会作为入口提供，其图片将被省略。",
  ],
  push_parts: [
    "Only the text of a message that asks for a reply reaches the character.",
    "キャラクターに届くのは、返答を求めるメッセージのテキストだけです。",
    "只有要求回复的消息的文字会传给角色。",
  ],
  image_uploads: [
    "Images that a plugin has uploaded are left out of its messages.",
    "プラグインがアップロードした画像は、メッセージから省かれます。",
    "插件上传的图片不会随消息发送。",
  ],
  cards: [
    "Cards are shown only in the chat here.",
    "カードはここのチャットにだけ表示されます。",
    "卡片只显示在这里的聊天中。",
  ],
  conversation: [
    "Plugins do not hear the conversation.",
    "プラグインには会話が届きません。",
    "插件收不到对话内容。",
  ],
  language: [
    "Plugins use the language that is chosen here.",
    "プラグインは、ここで選んだ言語を使います。",
    "插件使用在这里选择的语言。",
  ],
} satisfies Record<string, [string, string, string]>;
const without = words(WITHOUT);

/** What it means that N.E.K.O lacks a feature. */
export function consequence(feature: string): string {
  return Object.hasOwn(WITHOUT, feature) ? without(feature as keyof typeof WITHOUT) : feature;
}
