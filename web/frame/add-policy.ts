/** Gives this document a Content-Security-Policy, which no script can take away again. */
export function addPolicy(...directives: string[]): void {
  const meta = document.createElement("meta");
  meta.httpEquiv = "Content-Security-Policy";
  meta.content = directives.join("; ");
  document.head.append(meta);
}
