"""An editor's end of the Debug Adapter Protocol."""

import itertools
import json
import socket


class Editor:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.unread = []
        self._stream = self.socket.makefile("rb")
        self._numbers = itertools.count(1)

    def attach(self, file=None, *lines, **options):
        self.request("initialize", adapterID="debugpy", linesStartAt1=True, pathFormat="path")
        self.request("attach", **options)
        self.event("initialized")
        if file:
            breakpoints = [{"line": line} for line in lines]
            self.request("setBreakpoints", source={"path": str(file)}, breakpoints=breakpoints)
        self.request("configurationDone")
        return self

    def request(self, command, **arguments):
        number = next(self._numbers)
        message = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(message).encode()
        self.socket.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        response = self._next(lambda message: message.get("request_seq") == number)
        assert response["success"], response["message"]
        return response.get("body")

    def event(self, name):
        return self._next(lambda message: message.get("event") == name).get("body")

    def stopped(self):
        """Wait for a pause, and give the name of its function."""
        self.thread = self.event("stopped")["threadId"]
        self.frame = self.request("stackTrace", threadId=self.thread)["stackFrames"][0]
        return self.frame["name"]

    def evaluate(self, expression):
        return self.request("evaluate", expression=expression, frameId=self.frame["id"])["result"]

    def resume(self, how="continue"):
        self.request(how, threadId=self.thread)

    def close(self):
        self._stream.close()
        self.socket.close()

    def _next(self, is_wanted):
        while not (found := next(filter(is_wanted, self.unread), None)):
            size = int(self._stream.readline().removeprefix(b"Content-Length: "))
            self.unread.append(json.loads(self._stream.read(size + 2)))
        self.unread.remove(found)
        return found
