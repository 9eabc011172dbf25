export { default as Children, Tally } from "./components";
export * from "../../ui/parts/numbers.ts";
export type { Missing } from "./erased";
