import { render } from "preact";
import "../kit/kit.css";
import "./styles/manager.css";
import { App } from "./shell/app.tsx";

render(<App />, document.getElementById("app")!);
