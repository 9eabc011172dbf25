/** `@neko/plugin-ui`: the kit as a plugin's panel sees it. */

export * from "../index.ts";
export { ActionButton, ActionForm, RefreshButton } from "./actions.tsx";
export { api } from "./api.ts";
export { appendChild, h, render } from "./elements.tsx";
export { t, useI18n } from "./i18n.ts";
export { useEffect, useLayoutEffect, useLocalState, useReducer, useState } from "./state.ts";
export * from "./tabs.tsx";
export { Fragment } from "preact";
export { useCallback, useMemo, useRef } from "preact/hooks";
export type * from "./types.ts";
