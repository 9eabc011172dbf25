"""Plugins with static pages, and a server that stands for one that a plugin runs."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import write_plugin

BODY = """
count = 0

@ui.context(id="main")
def state(self):
    return {"count": self.count}

@ui.action(label="Add")
@plugin_entry()
async def add(self, amount: int = 1):
    self.count += amount
    return Ok(self.count)

@plugin_entry()
async def link_to(self, url: str):
    self.register_list_action({"id": "site", "kind": "url", "target": url})

@plugin_entry()
async def say(self, text: str):
    self.push_message(parts=[{"type": "text", "text": text}], visibility=["chat", "hud"], ai_behavior="blind")

@plugin_entry()
async def picture(self):
    import io
    from PIL import Image
    Image.new("RGB", (4, 4)).save(file := io.BytesIO(), "PNG")
    await self.export_push(export_type="binary", binary_data=file.getvalue(), mime="image/png", label="Dot")
    return await self.ctx.images.upload(file.getvalue(), timeout=30)
"""
PAGE = """\
<!-- A comment may come first. --><!doctype html>
<html lang="en"><title>Page</title><link rel="icon" href="data:,">
<h1>{id}</h1><output></output><script src="page.js"></script>
"""
SCRIPT = """
const call = (path, body, method) =>
  fetch(path, body && { method: method ?? "POST", body: JSON.stringify(body) });
document.querySelector("output").textContent = `first: ${localStorage.getItem("note")}`;
"""
PANEL = """
export default function Panel({ state }) {
  return <Page><Text>Count: {state.count}</Text><ActionButton actionId="add" /></Page>;
}
"""
WITH_PANEL = '[[plugin.ui.panel]]\nentry = "ui/panel.tsx"\n'
OFFLINE = '[permissions.require]\n"system.process:spawn" = { reason = "Not the network" }\n'


def write_site(parent, id, manifest="", files=None):
    own = {"static/index.html": PAGE.format(id=id), "static/page.js": SCRIPT, "ui/panel.tsx": PANEL}
    return write_plugin(parent, BODY, id=id, manifest=manifest, files=own | (files or {}))


def plugin_frame(page, selector="main iframe"):
    """The frame that the manager shows a plugin's page in. Without the network, that is fenced."""
    element = page.wait_for_selector(selector)
    if element.get_attribute("data-fenced"):
        element = element.content_frame().wait_for_selector("iframe")
    return element.content_frame()


def static_frame(page):
    """The frame of the static page that the manager shows, once its script has run."""
    frame = plugin_frame(page, "iframe.is-static")
    frame.wait_for_selector("output:not(:empty)")
    return frame


@contextmanager
def other_server(*, port=0, cookies=()):
    """Another port of 127.0.0.1. `requests` has the path and headers of each that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, dict(self.headers)))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Access-Control-Allow-Origin", "*")
            for cookie in cookies:
                self.send_header("Set-Cookie", cookie)
            self.end_headers()
            self.wfile.write(b'<link rel="icon" href="data:,">Elsewhere')

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
