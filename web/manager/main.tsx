import { render } from "preact";
import "../kit/kit.css";
import "./styles/manager.css";
import { App } from "./shell/app.tsx";
import { arrive } from "./shell/arrival.ts";
import "./shell/user-locale.ts";

await arrive();
render(<App />, document.getElementById("app")!);
