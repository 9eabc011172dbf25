import "./chat.css";

export { ChatView } from "./view.tsx";
export { ModelSettings } from "./settings.tsx";
