import { render } from "preact";
import "../kit/kit.css";
import { Page } from "../kit/index.ts";

render(<Page title="nekohost" />, document.getElementById("app")!);
