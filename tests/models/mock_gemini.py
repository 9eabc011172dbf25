"""Gemini's generateContent, with the rules of its pages on function calling and signatures."""

import base64
import re

from models.mock_server import INPUT_TOKENS, KEY, OUTPUT_TOKENS, MockProvider, require

_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}")
_PLACEHOLDERS = (b"skip_thought_signature_validator", b"context_engineering_is_the_way_to_go")
_STATUSES = {404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}


class Gemini(MockProvider):
    protocol, model, root = "gemini", "gemini-3.8-flash", "/v1beta"
    overflow = "The input token count (9000) exceeds the maximum number of tokens allowed (8192)."

    def error_body(self, refusal):
        status = _STATUSES.get(refusal.status, "INVALID_ARGUMENT")
        return {"error": {"code": refusal.status, "message": refusal.message, "status": status}}

    def check(self, path, headers, request):
        route = f"/v1beta/models/{self.model}:streamGenerateContent?alt=sse"
        require(path == route, f"{path} is not found", 404)
        require(headers["x-goog-api-key"] == KEY, "API key not valid. Please pass a valid API key.")
        for function in (
            f for tool in request.get("tools", ()) for f in tool["functionDeclarations"]
        ):
            require(_NAME.fullmatch(function["name"]), "Invalid function name")
        waiting, unsigned = 0, False
        for content in request["contents"]:
            parts = content["parts"]
            require(content["role"] in ("user", "model") and parts, "contents.parts is empty")
            responses = sum("functionResponse" in part for part in parts)
            require(responses == waiting, "There must be one function response for each call")
            calls = [part for part in parts if "functionCall" in part]
            waiting = len(calls)
            if content["role"] == "user" and not responses:
                unsigned = False  # Only the current turn is checked.
            unsigned |= bool(calls) and "thoughtSignature" not in calls[0]
            for part in (part for part in parts if "thoughtSignature" in part):
                signature = base64.urlsafe_b64decode(part["thoughtSignature"])
                require(signature in (*self.issued, *_PLACEHOLDERS), "Corrupted thought signature.")
        require(not unsigned, "Function call is missing a thought_signature in functionCall parts.")

    def events(self, reply):
        if reply.reasoning:
            yield self._chunk([{"text": reply.reasoning, "thought": True}])
        yield from (self._chunk([{"text": piece}]) for piece in reply.text)
        if calls := [{"functionCall": {"name": name, "args": args}} for name, args in reply.calls]:
            signature = self.new_id("signed_").encode()
            self.issued[signature] = True
            calls[0]["thoughtSignature"] = base64.b64encode(signature).decode()
            yield self._chunk(calls)
        if reply.ending != "cut":
            reason = {"length": "MAX_TOKENS", "filter": "SAFETY"}.get(reply.ending, "STOP")
            usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
            yield self._chunk([{"text": ""}], finishReason=reason) | {"usageMetadata": usage}

    def _chunk(self, parts, **more):
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        return {"candidates": [candidate], "modelVersion": self.model}
