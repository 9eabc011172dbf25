import { Alert, DataTable } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { PluginOverview } from "../../replies.ts";
import { PRIVATE_STORES } from "../core/stores.ts";
import { PluginLink, usePlugins } from "../plugins/identity.tsx";
import { access, StoreSwitch } from "../plugins/switches.tsx";
import { View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";

const t = words({
  about: [
    "What each plugin may read, and what it has read since the host started.",
    "各プラグインが読み取れる情報と、ホストの起動後に読み取った情報です。",
    "各插件可以读取的内容，以及主机启动以来已读取的内容。",
  ],
});

export function AccessView() {
  const hasRead = (plugin: PluginOverview) => Number(Object.keys(plugin.stores_read).length > 0);
  const plugins = usePlugins().sort((a, b) => hasRead(b) - hasRead(a));
  const columns = [
    {
      key: "plugin",
      label: common("plugin"),
      render: ({ id }: PluginOverview) => <PluginLink id={id} tab="details" />,
    },
    ...PRIVATE_STORES.map((store) => ({
      key: store,
      label: (
        <>
          {access(store)}
          <div class="note">{access(`${store}About`)}</div>
        </>
      ),
      render: (plugin: PluginOverview) => (
        <StoreSwitch
          plugin={plugin}
          store={store}
          aria-label={`${plugin.name}: ${access(store)}`}
        />
      ),
    })),
  ];
  return (
    <View title={common("access")} subtitle={t("about")}>
      <Alert>{access("warning")} {access("trust")}</Alert>
      <DataTable className="access-table" data={plugins} columns={columns} rowKey="id" />
    </View>
  );
}
