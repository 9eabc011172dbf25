/** A whole sentence for each message that users meet often. See support/phrases.py. */

import type { Phrase } from "../../replies.ts";
import type { Sentence } from "./explain.ts";

export const BY_PHRASE: Record<Phrase["key"], Sentence> = {
  own_words: [null, "", ""],
};
