import threading

from companion.provider import says
from pages.firefox import running_firefox
from support import wait_for


def test_send_and_stop_work_in_more_tabs_than_firefox_has_connections(server, provider, tmp_path):
    provider.script(says("Once upon", threading.Event()))
    with running_firefox(tmp_path / "profile") as firefox:
        firefox.goto(f"{server.url}/?token={server.token}")
        firefox.goto(f"{server.url}/assets/manager/main.css")  # A page that lets a script run.
        firefox.evaluate("void (tabs = Array.from({ length: 6 }, () => open('/chat')))")
        are_ready = "tabs.every((tab) => tab.document.querySelector('.chat'))"
        wait_for(lambda: firefox.evaluate(are_ready))
        firefox.goto(f"{server.url}/chat")
        firefox.fill("//textarea", "A story")
        firefox.press("Send")
        firefox.see("Once upon")
        firefox.press("Stop")
        firefox.see("Stopped")
