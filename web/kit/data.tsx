import type { ComponentChildren } from "preact";
import { type BaseProps, classes, display, type Loose } from "./common.ts";
import { EmptyState, StatusBadge } from "./feedback.tsx";
import { word } from "./words.ts";

export function StatCard(
  { label, value, className, children }: BaseProps & { label?: ComponentChildren; value?: unknown },
) {
  return (
    <div class={classes("neko-stat", className)}>
      <div class="neko-stat-label">{label}</div>
      <div class="neko-stat-value">{display(value)}</div>
      {children}
    </div>
  );
}

export interface KeyValueItem {
  key?: string;
  label?: ComponentChildren;
  value?: unknown;
}

export function KeyValue(
  { items, data, className }: BaseProps & { items?: KeyValueItem[]; data?: object | null },
) {
  const rows: KeyValueItem[] = items ??
    Object.entries(data ?? {}).map(([key, value]) => ({ key, value }));
  return (
    <dl class={classes("neko-key-value", className)}>
      {rows.map((row, index) => (
        <div class="neko-key-value-row" key={row.key ?? index}>
          <dt>{row.label ?? row.key}</dt>
          <dd>{display(row.value)}</dd>
        </div>
      ))}
    </dl>
  );
}

export type DataTableColumn<Row = Loose> = string | {
  key: string;
  label?: ComponentChildren;
  render?: (row: Row, index: number) => unknown;
};

export interface DataTableProps<Row = Loose> extends BaseProps {
  data?: Row[] | null;
  /** By default, the keys of the first row. */
  columns?: DataTableColumn<Row>[];
  /** The field that identifies a row; by default its position does. */
  rowKey?: string;
  selectedKey?: unknown;
  maxRows?: number;
  emptyText?: ComponentChildren;
  onSelect?: (row: Row, index: number) => void;
}

function cell(value: unknown): ComponentChildren {
  if (typeof value !== "boolean") return display(value);
  return <StatusBadge tone={value ? "success" : "default"} label={word(value ? "yes" : "no")} />;
}

export function DataTable<Row = Loose>({ rowKey, onSelect, ...props }: DataTableProps<Row>) {
  const rows: Loose[] = (props.data ?? []).slice(0, props.maxRows || undefined);
  if (!rows.length) return <EmptyState className={props.className} title={props.emptyText} />;
  const columns = (props.columns ?? Object.keys(rows[0])).map((column) =>
    typeof column === "string" ? { key: column } : column
  );

  function selectable(row: Row, index: number) {
    return onSelect && {
      tabIndex: 0,
      onClick: () => onSelect(row, index),
      onKeyDown(event: KeyboardEvent) {
        if (event.target !== event.currentTarget || !["Enter", " "].includes(event.key)) return;
        event.preventDefault();
        onSelect(row, index);
      },
    };
  }

  return (
    <div class="neko-table-scroll" tabIndex={0}>
      <table class={classes("neko-table", props.className)}>
        <thead>
          <tr>
            {columns.map(({ key, label }, place) => <th key={place} scope="col">{label ?? key}
            </th>)}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => {
            const identity = (rowKey ? row[rowKey] : undefined) ?? index;
            const selected = String(identity) === String(props.selectedKey);
            return (
              <tr
                key={identity}
                class={selected ? "is-selected" : undefined}
                aria-current={selected || undefined}
                {...selectable(row, index)}
              >
                {columns.map(({ key, render }, place) => (
                  <td key={place}>{cell(render ? render(row, index) : row[key])}</td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

export interface ListProps<Item = Loose> extends BaseProps {
  items?: Item[] | null;
  render?: (item: Item, index: number) => ComponentChildren;
}

export function List<Item = Loose>({ items, render, className }: ListProps<Item>) {
  const show = render ?? ((item: Loose) => display(item?.label ?? item?.name ?? item));
  return (
    <ul class={classes("neko-list", className)}>
      {items?.map((item, index) => <li class="neko-list-item" key={index}>{show(item, index)}</li>)}
    </ul>
  );
}
