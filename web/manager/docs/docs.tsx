/** The host's HTTP API, as /openapi.json describes it. */

import {
  CodeBlock,
  DataTable,
  EmptyState,
  Heading,
  type Loose,
  Text,
  type Tone,
} from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { useResource } from "../core/resource.ts";
import { useQueryParameter } from "../core/router.tsx";
import { propertiesOf, type Shape, shapeOf } from "../../kit/schema/shape.ts";
import { matcher, SearchBox } from "../ui/filters.tsx";
import { Loaded, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";

const TONES: Record<string, Tone> = { get: "info", post: "success", delete: "danger" };

const t = words({
  about: [
    "Send the host's token as “Authorization: Bearer”. An error has a detail, and its code is in the header X-Error-Code.",
    "トークンは「Authorization: Bearer」で送ります。エラーの内容は detail に、コードは X-Error-Code ヘッダーに入ります。",
    "请通过“Authorization: Bearer”发送令牌。错误信息在 detail 中，错误码在 X-Error-Code 响应头中。",
  ],
  search: ["Search routes", "ルートを検索", "搜索路由"],
  name: ["Name", "名前", "名称"],
  place: ["In", "場所", "位置"],
  type: ["Type", "型", "类型"],
  default: ["Default", "既定値", "默认值"],
  required: ["required", "必須", "必填"],
});

interface Operation {
  method: string;
  path: string;
  tags?: string[];
  summary?: string;
  description?: string;
  parameters?: Loose[];
  requestBody?: Loose;
}

export function DocsView() {
  const document = useResource<Loose>("/openapi.json");
  const [query, setQuery] = useQueryParameter("q");
  const matches = matcher(query);
  const source = <a class="neko-button" href="/openapi.json">openapi.json</a>;
  return (
    <View title={common("docs")} subtitle={t("about")} actions={source}>
      <SearchBox label={t("search")} value={query} onChange={setQuery} />
      <Loaded from={document}>
        {({ paths, components }) => {
          const operations = Object.entries<Loose>(paths)
            .flatMap(([path, methods]) =>
              Object.entries<Loose>(methods).map(([method, it]): Operation => ({
                ...it,
                method,
                path,
              }))
            )
            .filter((it) => matches(it.method, it.path, it.summary ?? "", it.description ?? ""));
          if (!operations.length) return <EmptyState title={common("noMatch")} />;
          return [...Map.groupBy(operations, ({ tags }) => tags?.[0])].map(([tag, group]) => (
            <section key={tag} class="neko-stack" lang="en">
              <Heading>{tag}</Heading>
              <div class="neko-card rows">
                {group.map((it) => (
                  <OperationRow
                    key={it.method + it.path}
                    operation={it}
                    schemas={components?.schemas}
                  />
                ))}
              </div>
            </section>
          ));
        }}
      </Loaded>
    </View>
  );
}

function typeOf({ schema }: Shape): string {
  if (schema.enum) return schema.enum.join(" | ");
  return schema.type === "array" ? `${typeOf(shapeOf(schema.items))}[]` : schema.type ?? "any";
}

function OperationRow({ operation, schemas }: { operation: Operation; schemas: Loose }) {
  const { method, path, summary, description = "", parameters = [], requestBody } = operation;
  const [mime, content] = Object.entries<Loose>(requestBody?.content ?? {})[0] ?? [];
  const body = schemas?.[content?.schema?.$ref?.split("/").at(-1)] ?? content?.schema;
  const fields = [
    ...parameters.map((it) => ({
      ...shapeOf(it.schema),
      name: it.name,
      required: it.required,
      place: it.in,
    })),
    ...propertiesOf(body).map((property) => ({ ...property, place: "body" })),
  ];
  const rows = fields.map((field) => ({
    name: <code>{field.name}</code>,
    place: field.place,
    type: typeOf(field),
    default: field.required ? t("required") : JSON.stringify(field.schema.default ?? undefined),
  }));
  const example = fields.filter(({ place, required }) => place === "body" && required)
    .map(({ name }) => `"${name}": …`).join(", ");
  const curl = [
    `curl${method === "get" ? "" : ` -X ${method.toUpperCase()}`} "${location.origin}${path}"`,
    '-H "Authorization: Bearer $NEKOHOST_TOKEN"',
    mime && (mime === "application/json" ? `--json '{${example}}'` : "--data-binary @FILE"),
  ];
  return (
    <details>
      <summary>
        <span class="method" data-tone={TONES[method] ?? "warning"}>{method.toUpperCase()}</span>
        <code class="one-line">{path}</code>
        <span class="note one-line">{summary}</span>
      </summary>
      <div class="neko-stack">
        {description.split("\n\n").filter(Boolean).map((paragraph) => (
          <Text key={paragraph}>
            {paragraph.split("`").map((part, at) => at % 2 ? <code key={at}>{part}</code> : part)}
          </Text>
        ))}
        {rows.length > 0 && (
          <DataTable
            data={rows}
            columns={(["name", "place", "type", "default"] as const).map((key) => ({
              key,
              label: t(key),
            }))}
          />
        )}
        <CodeBlock>{curl.filter(Boolean).join(" \\\n  ")}</CodeBlock>
      </div>
    </details>
  );
}
