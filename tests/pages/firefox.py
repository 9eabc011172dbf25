"""The system's Firefox, driven over Marionette, its own form of WebDriver.

Playwright drives only its own build of Firefox.
"""

import json
import socket
import subprocess
from contextlib import contextmanager

from support import program, wait_for

WAIT_MS = 20_000


class WebDriverError(Exception):
    pass


class Firefox:
    """One tab. Elements are named by XPath, and waited for."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._command("NewSession")
        self._command("SetTimeouts", implicit=WAIT_MS)

    def goto(self, url):
        self._command("Navigate", url=url)

    def find(self, xpath):
        (element,) = self._command("FindElement", using="xpath", value=xpath).values()
        return element

    def see(self, text):
        self.find(f'//body//*[contains(., "{text}")]')

    def click(self, xpath):
        self._command("ElementClick", id=self.find(xpath))

    def press(self, name):
        self.click(f'//button[normalize-space() = "{name}"]')

    def fill(self, xpath, text):
        self._command("ElementClear", id=self.find(xpath))
        self._command("ElementSendKeys", id=self.find(xpath), text=text)

    def enter_frame(self, xpath):
        self._command("SwitchToFrame", element=self.find(xpath))

    def leave_frame(self):
        self._command("SwitchToParentFrame")

    def evaluate(self, expression):
        """As a script of the page, and so under its Content-Security-Policy."""
        return self._command(
            "ExecuteScript", script=f"return window.eval({json.dumps(expression)})"
        )

    def _command(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise WebDriverError(f"{name} {parameters}: {error['message']}")
        return result and result.get("value")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))


@contextmanager
def running_firefox(profile):
    command = [program("firefox-esr"), "--headless", "--marionette", "--profile", profile]
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    memo = profile / "MarionetteActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            port = int(wait_for(lambda: memo.exists() and memo.read_text(), 60))
            with socket.create_connection(("127.0.0.1", port), 60) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
