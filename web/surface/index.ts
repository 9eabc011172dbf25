export { SurfaceFrame, type SurfaceFrameProps } from "./surface-frame.tsx";
export type {
  HostedSurface as Surface,
  HostedWarning as SurfaceWarning,
} from "../kit/panel/types.ts";
export type { SurfaceTarget } from "./use-frame-messages.ts";
