"""A bare page around `SurfaceFrame`, so that these tests do not depend on the manager's views."""

import subprocess
import sys

from support import ROOT

WEB = ROOT / "web"
DENO_RUN = [sys.executable, "-m", "deno", "run", "--allow-all"]
SCRIPT = """
import { h, render } from "preact";
import "./kit/kit.css";
import { SurfaceFrame } from "./surface/surface-frame.tsx";
import { request } from "./surface/request.ts";

window.read = async (path) => (await request("GET", path)).json();
let props = { onOpenSurface: (target) => window.opened = target };
window.embed = (changes) => {
  props = { ...props, ...changes };
  document.documentElement.dataset.theme = props.theme;
  render(h(SurfaceFrame, props), document.body);
};
"""
BUNDLER = """
import { build, stop } from "esbuild";

const [contents, outfile] = Deno.args;
const stdin = { contents, resolveDir: "." };
await build({ stdin, outfile, bundle: true, jsx: "automatic", jsxImportSource: "preact" });
await stop();
"""


def bundle(folder):
    command = [*DENO_RUN, "-", SCRIPT, folder / "embed.js"]
    subprocess.run(command, input=BUNDLER, text=True, cwd=WEB, check=True)
    return folder


class Embedding:
    """Takes over a page that is on the host's origin and signed in."""

    def __init__(self, page, bundle_folder):
        self.page = page
        page.set_content('<!doctype html><html lang="en"><title>Embedding</title><body>')
        page.add_style_tag(path=bundle_folder / "embed.css")
        page.add_style_tag(content="body { height: 100vh; padding: 12px }")
        page.add_script_tag(path=bundle_folder / "embed.js")

    def show(self, surface_id, *, plugin_id="showcase", locale="en", **props):
        """Embed a surface, and return a locator for what is inside its frame."""
        path = f"/plugin/{plugin_id}/surfaces?locale={locale}"
        listing = self.page.evaluate("(path) => read(path)", path)
        surface = next(it for it in listing["surfaces"] if it["id"] == surface_id)
        defaults = {"theme": "light", "running": True, "revision": 0}
        self.update(pluginId=plugin_id, surface=surface, locale=locale, **defaults | props)
        return self.page.frame_locator("iframe")

    def update(self, **props):
        self.page.evaluate("(props) => embed(props)", props)

    @property
    def frame(self):
        return self.page.wait_for_selector("iframe").content_frame()
