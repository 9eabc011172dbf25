/** The manager's session. It is no cookie, since a browser sends those to every port. */

const STORED_AS = "nekohost.session";

// The host writes it into the page that a sign-in link opens.
const given = document.documentElement.dataset.session;
if (given) keepSession(given);
delete document.documentElement.dataset.session;

export function session(): string {
  return localStorage.getItem(STORED_AS) ?? "";
}

export function keepSession(value: string): void {
  localStorage.setItem(STORED_AS, value);
}

/** Calls `listener` when another tab has signed in. */
export function onSignIn(listener: () => void): () => void {
  const check = ({ key, newValue }: StorageEvent) => key === STORED_AS && newValue && listener();
  addEventListener("storage", check);
  return () => removeEventListener("storage", check);
}
