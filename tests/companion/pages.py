"""Steps in the manager's chat, for browser tests."""

from playwright.sync_api import expect


def open_view(context, server, path):
    context.request.get(f"{server.url}/?token={server.token}")
    tab = context.new_page()
    tab.goto(server.url + path)
    tab.get_by_role("heading", level=1).wait_for()
    return tab


def open_chat(context, server):
    tab = open_view(context, server, "/chat")
    expect(tab.get_by_role("button", name="Send")).to_be_visible()
    return tab


def send(tab, text):
    expect(tab.get_by_role("button", name="Send")).to_be_visible()
    tab.get_by_role("textbox").fill(text)
    tab.keyboard.press("Enter")


def attach(tab, data, name="sky.png", mime="image/png"):
    file = {"name": name, "mimeType": mime, "buffer": data}
    tab.locator(".chat input[type=file]").set_input_files(file)
    expect(tab.get_by_role("button", name=f"Remove {name}")).to_be_visible()


def go_to(tab, section):
    tab.get_by_role("navigation").get_by_role("link", name=section).click()
