/** The parts that most views are made of. */

import type { ComponentChildren } from "preact";
import { Button, EmptyState } from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { Resource } from "../core/resource.ts";
import { Link, useTitle } from "../core/router.tsx";
import { Problem } from "./output.tsx";
import { common } from "./words.ts";

interface ViewProps {
  title: string;
  subtitle?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function View({ title, subtitle, actions, children }: ViewProps) {
  useTitle(title);
  return (
    <div class="view">
      <header class="view-header">
        <div class="view-heading">
          <h1 class="neko-page-title">{title}</h1>
          {subtitle && <p class="neko-page-subtitle">{subtitle}</p>}
        </div>
        {actions && <div class="neko-inline">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function NotFound({ title }: { title: string }) {
  return (
    <View title={title}>
      <EmptyState title={<Link href="/">{common("allPlugins")}</Link>} />
    </View>
  );
}

export function Loading() {
  return <div class="loading" role="status">{word("loading")}</div>;
}

/** Shows `children` once there is data. Data that is there outlasts a failure to read it again. */
export function Loaded<Data>(
  { from, children }: { from: Resource<Data>; children: (data: Data) => ComponentChildren },
) {
  if (from.data !== undefined) return <>{children(from.data)}</>;
  return <NotLoaded from={from} title={word("error")} />;
}

/** Stands in for data that is on its way, or could not be read. */
export function NotLoaded({ from, title }: { from: Resource<unknown>; title?: string }) {
  if (!from.error) return <Loading />;
  return (
    <Problem title={title} error={from.error}>
      <Button tone="default" size="sm" onClick={from.reload}>{word("retry")}</Button>
    </Problem>
  );
}
