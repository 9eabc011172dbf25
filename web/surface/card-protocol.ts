/** What the manager and a card's frame tell each other. */

export interface ToCard {
  html: string;
  css: string;
  revision: number;
  /** By the id in `/media/<id>`. They come as data, so that the frame needs no key. */
  images: Record<string, Blob>;
  /** Whether the plugin may use the network. A frame keeps to the first answer that it gets. */
  isOnline: boolean;
  /** The keys of the buttons that cannot be pressed now, or true for all. */
  disabled: string[] | true;
  theme: string;
  locale: string;
}

export type FromCard =
  | { type: "ready" }
  | { type: "height"; pixels: number }
  | { type: "press"; key: string; revision: number };
