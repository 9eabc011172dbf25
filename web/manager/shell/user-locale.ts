/** Tells the host the viewer's language, so that plugins can push in it. */

import { api } from "../core/api.ts";
import { connection } from "../core/events.ts";
import { isLocaleChosen, locale } from "../core/i18n.ts";

let telling: Promise<unknown> = Promise.resolve();

/** One request after another, so that the last choice wins. */
function tell() {
  if (connection.value !== "open") return;
  telling = telling
    .then(() => api.put("/api/locale", { locale: locale.value, chosen: isLocaleChosen() }))
    .catch((error) => console.warn("Plugins were not told the language.", error));
}

connection.listen(tell);
locale.listen(tell);
