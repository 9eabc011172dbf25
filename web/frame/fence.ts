/**
 * Stands between the manager and the frame of a plugin that may not use the network.
 *
 * Where a frame may navigate is up to the `frame-src` of its parent, and the manager's own has to
 * allow every plugin's port. This document allows one plugin's addresses, and passes messages on.
 */

import type { Fenced } from "../surface/plugin-frame.tsx";
import { addPolicy } from "./add-policy.ts";

// Only a parent on the manager's origin is visible as `frameElement`.
const owner = frameElement as HTMLIFrameElement;
const { src, sandbox, origin, places }: Fenced = JSON.parse(owner.dataset.fenced!);
addPolicy(`frame-src ${places.join(" ")}`);

const { title, name, allow } = owner;
const frame = Object.assign(document.createElement("iframe"), { title, name, allow, sandbox, src });
frame.onload = () => owner.dispatchEvent(new Event("pageload"));
document.body.append(frame);

addEventListener("message", ({ source, origin: from, data }) => {
  const page = frame.contentWindow!;
  if (source === parent) page.postMessage(data, origin === "null" ? "*" : origin);
  else if (source === page && from === origin) parent.postMessage(data, location.origin);
});
