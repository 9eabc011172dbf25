export { SurfaceFrame } from "./surface-frame.tsx";
export type { HostedSurface as Surface } from "../kit/panel/types.ts";
