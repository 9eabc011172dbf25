import { render } from "preact";
import "../kit/kit.css";
import "./styles/manager.css";
import { App } from "./shell/app.tsx";
import "./shell/user-locale.ts";

render(<App />, document.getElementById("app")!);
