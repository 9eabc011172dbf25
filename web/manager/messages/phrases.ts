/** A whole sentence for each message that users meet often. See support/phrases.py. */

import type { Phrase } from "../../replies.ts";
import { SOURCE_PHRASES } from "../discover/phrases.ts";
import type { Sentence } from "./explain.ts";

export const BY_PHRASE: Record<Phrase["key"], Sentence> = {
  ...SOURCE_PHRASES,
  raised: [
    "{cause} ({file}, line {line})",
    "{cause}（{file} の {line} 行目）",
    "{cause}（{file} 第 {line} 行）",
  ],
  missing_module: [
    "No module named '{module}' ({file}, line {line}). If it is a library, add it to [project] dependencies in pyproject.toml.",
    "モジュール {module} がありません（{file} の {line} 行目）。ライブラリなら、pyproject.toml の [project] dependencies に追加してください。",
    "找不到模块 {module}（{file} 第 {line} 行）。如果它是依赖库，请添加到 pyproject.toml 的 [project] dependencies。",
  ],
  missing_class: [
    "{module} does not define {name}, which plugin.entry names in plugin.toml.",
    "plugin.toml の plugin.entry にある {name} が、{module} に定義されていません。",
    "{module} 中没有定义 plugin.toml 的 plugin.entry 所指的 {name}。",
  ],
  step_failed: ["{step} failed: {cause}", "{step} に失敗しました: {cause}", "{step} 失败：{cause}"],
  bad_toml: [
    "{file} is not valid TOML: {cause}",
    "{file} の {line} 行目で、TOML の書式が正しくありません。",
    "{file} 第 {line} 行的 TOML 格式有误。",
  ],
  not_utf8: [
    "{file} is not UTF-8 (at line {line}). Save it as UTF-8.",
    "{file} の {line} 行目が UTF-8 ではありません。UTF-8 で保存してください。",
    "{file} 第 {line} 行不是 UTF-8。请以 UTF-8 保存。",
  ],
  bad_manifest: [
    "plugin.toml: {cause}.",
    "plugin.toml に誤りがあります: {cause}",
    "plugin.toml 有误：{cause}",
  ],
  needs_plugin: [
    null,
    "必要な {needed} がないか、無効です。インストールして有効にしてください。",
    "所需的 {needed} 不存在或已禁用。请安装并启用它。",
  ],
  preparing: [null, "ライブラリを準備しています… {progress}", "正在准备依赖库… {progress}"],
  installing_libraries: [null, "{libraries} をインストール中", "正在安装 {libraries}"],
  start_timeout: [
    null,
    "{plugin} が {seconds} 秒以内に起動しませんでした。時間のかかる処理をタスクに移すか、plugin_runtime.timeout を増やしてください。",
    "{plugin} 未能在 {seconds} 秒内启动。请把耗时的工作移到任务中，或调大 plugin_runtime.timeout。",
  ],
  exited: [
    null,
    "プロセスが終了コード {status} で終了しました。",
    "进程已退出，退出码为 {status}。",
  ],
  killed: [null, "プロセスが {signal} で強制終了されました。", "进程被 {signal} 终止。"],
  over_memory_limit: [
    null,
    "メモリーを {used} MB 使い、上限の {limit} MB を超えました。",
    "内存占用 {used} MB，超过了 {limit} MB 的上限。",
  ],
  ended_while_starting: [null, "起動中に{cause}", "启动过程中，{cause}"],
  restarting: [null, "{cause} {seconds} 秒後に再起動します。", "{cause}将在 {seconds} 秒后重启。"],
  keeps_crashing: [
    null,
    "{cause} {count} 回続いたため、再起動をやめました。ログを確認してください。",
    "{cause}已连续发生 {count} 次，不再重启。请查看日志。",
  ],
  loop_blocked: [
    null,
    "イベントループが止まっています。ブロックする処理は、通常の def ハンドラーか asyncio.to_thread に移してください。",
    "事件循环被阻塞。请把阻塞操作移到普通的 def 处理函数或 asyncio.to_thread 中。",
  ],
  threads_exhausted: [
    null,
    "前の呼び出しが終わらず、スレッドが残っていません。再読み込みし、待ち処理にタイムアウトを付けてください。",
    "之前的调用尚未返回，已没有可用线程。请重新加载，并为等待操作设置超时。",
  ],
  node_offline: [null, "ノード {node} はオフラインです。", "节点 {node} 已离线。"],
  plugin_disabled: [
    null,
    "{plugin} は無効です。先に有効にしてください。",
    "{plugin} 已禁用。请先启用。",
  ],
  not_running: [
    null,
    "{plugin} は起動していません。先に起動してください。",
    "{plugin} 未在运行。请先启动。",
  ],
  not_running_because: [null, "{plugin} は起動していません。{cause}", "{plugin} 未在运行。{cause}"],
  exited_unanswered: [
    null,
    "{plugin} が応答する前に終了しました。ログを確認してください。",
    "{plugin} 在应答前退出了。请查看日志。",
  ],
  stopped_unanswered: [
    null,
    "{plugin} は応答する前に停止されました。",
    "{plugin} 在应答前被停止了。",
  ],
  call_timeout: [null, "{seconds} 秒以内に完了しませんでした。", "未能在 {seconds} 秒内完成。"],
  bad_arguments: [null, "引数が正しくありません。{fields}", "参数有误。{fields}"],
  entry_raised: [
    null,
    "プラグインで予期しないエラーが発生しました: {cause}",
    "插件发生了意外错误：{cause}",
  ],
  entry_failed: [null, "{cause}", "{cause}"],
  not_an_archive: [
    null,
    "{file} は ZIP ファイルではないか、壊れています。",
    "{file} 不是 ZIP 文件，或已损坏。",
  ],
  not_a_plugin: [
    null,
    "{file} には plugin.toml がないため、プラグインではありません。",
    "{file} 中没有 plugin.toml，因此不是插件。",
  ],
  clashes: [
    null,
    "{folder} にあるプラグイン {other} と競合します。先にそれをアンインストールするか、提供をやめてください。",
    "与 {folder} 中的插件 {other} 冲突。请先卸载它，或停止提供它。",
  ],
  rolled_back: [
    null,
    "{version} が起動しないため、元に戻しました。{cause}\nそのコードとデータの保管先: {folder}",
    "{version} 无法启动，已回滚。{cause}\n其代码和数据保留在 {folder}",
  ],
  uninstalled: [null, "{plugin} をアンインストールしました。", "已卸载 {plugin}。"],
  uninstalled_with_data: [
    null,
    "{plugin} を、設定やデータとともにアンインストールしました。",
    "已卸载 {plugin}，并删除了其设置和数据。",
  ],
  uninstalled_data_kept: [
    null,
    "{plugin} をアンインストールしました。設定とデータの保管先: {folder}",
    "已卸载 {plugin}。其设置和数据保留在 {folder}",
  ],
  uninstalled_in_part: [
    null,
    "{plugin} をアンインストールしましたが、次のファイルは削除できませんでした:\n{files}",
    "已卸载 {plugin}，但无法删除以下文件：\n{files}",
  ],
  key_ignored: [null, "{name} の値は正しくないため、無視されます。", "{name} 的值无效，已被忽略。"],
  sdk_not_recommended: [
    null,
    "このプラグインは SDK {version} で動きますが、推奨はしていません。",
    "此插件允许使用 SDK {version}，但并不推荐。",
  ],
  library_as_plugin: [
    null,
    "plugin.dependencies の {name} はプラグインの ID ではありません。ライブラリは pyproject.toml に書いてください。",
    "plugin.dependencies 中的 {name} 不是插件 ID。依赖库应写在 pyproject.toml 中。",
  ],
  requirements_unread: [
    null,
    "requirements.txt は読み込まれません。ライブラリは pyproject.toml に書いてください。",
    "不会读取 requirements.txt。依赖库应写在 pyproject.toml 中。",
  ],
  internals_lacking: [
    null,
    "一部の機能が動かない可能性があります。nekohost にない N.E.K.O の内部機能を使っています: {names}",
    "部分功能可能无法使用。它用到了 nekohost 没有的 N.E.K.O 内部功能：{names}",
  ],
  changed_meanwhile: [
    null,
    "開いた後でファイルが変更されました。編集内容をコピーしてから、元に戻してやり直してください。",
    "文件在打开后已被更改。请先复制你的修改，再还原并重试。",
  ],
  profile_exists: [
    null,
    "プロファイル {name} はすでにあります。別の名前にしてください。",
    "配置方案 {name} 已存在。请换一个名称。",
  ],
  profile_missing: [
    null,
    "プロファイル {name} は、ファイルがないため無視されます。",
    "配置方案 {name} 的文件不存在，已被忽略。",
  ],
  mcp_failed: [
    "The MCP server {server} failed: {cause}",
    "MCP サーバー {server} でエラーが起きました: {cause}",
    "MCP 服务器 {server} 出错：{cause}",
  ],
  mcp_needs_sign_in: [
    "{server} asks you to sign in. Do so under MCP servers.",
    "{server} にはサインインが必要です。「MCP サーバー」からサインインしてください。",
    "{server} 需要登录。请在“MCP 服务器”中登录。",
  ],
  mcp_sign_in_failed: [null, "サインインできませんでした: {cause}", "登录失败：{cause}"],
  mcp_sign_in_unknown: [
    null,
    "このサインインは無効になりました。もう一度やり直してください。",
    "此次登录已失效，请重新开始。",
  ],
  mcp_register: [
    null,
    "{issuer} で、リダイレクト URI を {redirect} としてクライアントを登録し、その ID とシークレットをサーバーの OAuth 設定に入力してください。",
    "请在 {issuer} 注册客户端，重定向 URI 填 {redirect}，然后把其 ID 和密钥填入该服务器的 OAuth 设置。",
  ],
  mcp_name_taken: [
    null,
    "名前 {server} は使われています。別の名前にしてください。",
    "名称 {server} 已被占用，请换一个。",
  ],
  mcp_hidden_values: [
    null,
    "サーバーが変わったため、隠されている値をもう一度入力してください。",
    "服务器已变更，请重新输入被隐藏的值。",
  ],
  mcp_comments: [
    null,
    "{file} にはコメントがあり、保存すると失われます。ファイルを直接編集してください。",
    "{file} 含有注释，保存会使其丢失。请直接编辑该文件。",
  ],
  profile_unusable: [
    null,
    "プロファイル {name} は無視されます。{cause}",
    "配置方案 {name} 已被忽略。{cause}",
  ],
  over_budget: [
    null,
    "今日の上限 {budget} トークンのうち {spent} を使い、リクエストに必要な分が残っていません。プラグインの「アクセス権」タブで上限を上げるか、明日までお待ちください。",
    "今天的 {budget} 个 token 预算已用 {spent}，剩余的不够完成请求。请在插件的“访问权限”页提高预算，或等到明天。",
  ],
  model_unreachable: [
    null,
    "{server} のモデルに接続できないか、接続が切れました。そのアドレスで動作しているか確認してください。",
    "无法连接 {server} 的模型，或连接已断开。请确认它正在该地址运行。",
  ],
  model_proxy_unusable: [
    null,
    "{server} のモデルに問い合わせできません。ホストの環境変数 ALL_PROXY、HTTPS_PROXY、SSL_CERT_FILE を確認してください。",
    "无法请求 {server} 的模型。请检查主机的环境变量 ALL_PROXY、HTTPS_PROXY 和 SSL_CERT_FILE。",
  ],
  model_key_refused: [
    null,
    "{server} がキーを拒否しました。設定のキーと、その権限を確認してください。",
    "{server} 拒绝了密钥。请检查设置中的密钥及其权限。",
  ],
  model_out_of_credit: [
    null,
    "{server} が支払いを求めています。プロバイダーで残高と利用枠を確認してください。",
    "{server} 要求付费。请到服务商处检查余额和额度。",
  ],
  model_not_found: [
    null,
    "{server} にモデルが見つかりません。設定のアドレス（通常は /v1 で終わります）とモデル名を確認してください。",
    "在 {server} 找不到该模型。请检查设置中的地址（通常以 /v1 结尾）和模型名称。",
  ],
  model_busy: [
    null,
    "{server} のモデルが混雑しているか、キーの利用枠を使い切りました。後でもう一度お試しください。",
    "{server} 的模型繁忙，或密钥的额度已用完。请稍后重试。",
  ],
  model_server_failed: [
    null,
    "{server} 側でエラーが起きました。後でもう一度お試しください。",
    "{server} 自身出现错误。请稍后重试。",
  ],
  model_overflowed: [
    null,
    "{server} のモデルは、これだけの量を一度に読めません。量を減らすか、より大きなモデルを使ってください。",
    "{server} 的模型无法一次读取这么多内容。请减少内容，或换用更大的模型。",
  ],
  model_refused_content: [
    null,
    "{server} がリクエストの内容を拒否しました。",
    "{server} 拒绝了请求的内容。",
  ],
  model_rejected_feature: [
    null,
    "{server} がリクエストを受け付けませんでした。画像やツールを扱えないモデルなら、設定でオフにしてください。",
    "{server} 未接受请求。如果该模型不支持图片或工具，请在设置中关闭。",
  ],
  model_rejected: [null, "{server} がリクエストを受け付けませんでした。", "{server} 未接受请求。"],
  model_silent: [
    null,
    "{server} のモデルから {seconds} 秒間応答がありませんでした。もう一度お試しください。",
    "{server} 的模型 {seconds} 秒没有响应。请重试。",
  ],
  model_broke_off: [
    null,
    "{server} のモデルの返答が途中で切れました。もう一度お試しください。",
    "{server} 的模型回复中断了。请重试。",
  ],
  model_unreadable: [
    null,
    "{server} からチャットの返答ではないものが届きました。設定のアドレス（通常は /v1 で終わります）とプロトコルを確認してください。",
    "{server} 返回的不是聊天回复。请检查设置中的地址（通常以 /v1 结尾）和协议。",
  ],
  model_endless: [
    null,
    "{server} のモデルの返答が長すぎたため、止めました。",
    "{server} 的模型回复过长，已被停止。",
  ],
  model_filtered: [
    null,
    "{server} のコンテンツフィルターが返答を止めました。",
    "{server} 的内容过滤中止了回复。",
  ],
  model_kept_calling: [
    null,
    "モデルが {rounds} 回続けてツールを呼び出したため、止めました。",
    "模型连续 {rounds} 轮调用工具，已被停止。",
  ],
  context_lowered: [
    null,
    "モデルが読みきれなかったため、コンテキストを {tokens} トークンに下げました。",
    "模型无法读取这么多内容，上下文已调低为 {tokens} token。",
  ],
  model_said: [null, "{what}（{said}）", "{what}（{said}）"],
};
