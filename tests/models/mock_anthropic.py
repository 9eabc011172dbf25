"""Anthropic's Messages API, with the rules of its pages on tool use and thinking."""

import json
import re

from models.mock_server import INPUT_TOKENS, KEY, OUTPUT_TOKENS, MockProvider, keys_in, require

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_ERRORS = {
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
}


class Anthropic(MockProvider):
    protocol, model = "anthropic", "claude-sonnet-5"
    overflow = "prompt is too long: 9000 tokens > 8192 maximum"

    def error_body(self, refusal):
        kind = _ERRORS.get(refusal.status, "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": refusal.message}}

    def check(self, path, headers, request):
        require(path.partition("?")[0] == "/v1/messages", "Not found", 404)
        key = headers["x-api-key"] or headers["Authorization"].removeprefix("Bearer ")
        require(key == KEY, "invalid x-api-key", 401)
        require(headers["anthropic-version"], "anthropic-version: header is required")
        require("max_tokens" in request, "max_tokens: Field required")
        for tool in request.get("tools", ()):
            require(_NAME.fullmatch(tool["name"]), "tools.0.name: String should match pattern")
            keys = keys_in(tool["input_schema"])
            require(all(map(_PROPERTY.fullmatch, keys)), "Property keys should match pattern")
        require(request["messages"][-1]["role"] == "user", "The conversation must end with a user")
        waiting = []
        for message in request["messages"]:
            blocks = message["content"]
            require(blocks, "all messages must have non-empty content")
            results = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
            require(set(results) == set(waiting), "tool_use ids without tool_result right after")
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            self._check_blocks(blocks, waiting)

    def _check_blocks(self, blocks, call_ids):
        signatures = [block["signature"] for block in blocks if block["type"] == "thinking"]
        for block in blocks:
            require(block.get("text", "x").strip(), "text blocks must contain non-whitespace text")
            if block["type"] == "thinking":
                is_own = self.issued.get(block["signature"]) == block["thinking"]
                require(is_own, "Invalid `signature` in `thinking` block")
        for id in call_ids:
            require(_NAME.fullmatch(id), "tool_use.id: String should match pattern")
            is_whole = id not in self.issued or self.issued[id] in signatures
            require(is_whole, "Expected `thinking`, but found `tool_use`")

    def events(self, reply):
        message = {"id": self.new_id("msg_"), "type": "message", "role": "assistant", "content": []}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        yield {"type": "message_start", "message": message | {"model": self.model, "usage": usage}}
        yield {"type": "ping"}
        for index, (block, deltas) in enumerate(self._blocks(reply)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
            yield {"type": "content_block_stop", "index": index}
        if reply.ending == "cut":
            return
        usual = "tool_use" if reply.calls else "end_turn"
        reason = {"length": "max_tokens", "filter": "refusal"}.get(reply.ending, usual)
        usage = {"output_tokens": OUTPUT_TOKENS}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}

    def _blocks(self, reply):
        signature = self.new_id("signed_") if reply.reasoning is not None else None
        if signature:
            self.issued[signature] = reply.reasoning
            thought = {"type": "thinking_delta", "thinking": reply.reasoning}
            signed = {"type": "signature_delta", "signature": signature}
            yield {"type": "thinking", "thinking": "", "signature": ""}, [thought, signed]
        if reply.text:
            yield (
                {"type": "text", "text": ""},
                [{"type": "text_delta", "text": t} for t in reply.text],
            )
        for name, arguments in reply.calls:
            block = {"type": "tool_use", "id": self.new_id("toolu_"), "name": name, "input": {}}
            if signature:
                self.issued[block["id"]] = signature
            yield block, [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]
