"""OpenAI's two protocols, with the rules of OpenAI's API reference and DeepSeek's thinking guide."""

import json
import re

from models.mock_server import INPUT_TOKENS, KEY, OUTPUT_TOKENS, MockProvider, require

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_MESSAGE_FIELDS = {"role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content"}


class _OpenAI(MockProvider):
    overflow = "This model's maximum context length is 8192 tokens. Reduce the messages."

    def error_body(self, refusal):
        return {
            "error": {"message": refusal.message, "type": "invalid_request_error", "code": None}
        }

    def check_key(self, headers):
        given = headers["Authorization"].removeprefix("Bearer ")
        require(given == KEY, f"Incorrect API key provided: {given}", 401)


class ChatCompletions(_OpenAI):
    """Reasoning that came with tool calls must come back with them, even if it was empty."""

    protocol, model = "chat", "scripted"
    reports_usage = True

    def check(self, path, headers, request):
        require(path.partition("?")[0].endswith("/chat/completions"), "Unknown request URL", 404)
        self.check_key(headers)
        require(request.get("tools") != [], "[] is too short - 'tools'")
        for tool in request.get("tools", ()):
            require(
                TOOL_NAME.fullmatch(tool["function"]["name"]), "Invalid 'tools[0].function.name'"
            )
        waiting = set()
        for message in request["messages"]:
            require(message.keys() <= _MESSAGE_FIELDS, f"Unknown field among {[*message]}")
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "A tool message must follow its call")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, "'tool_calls' must be followed by a tool message for each")
            waiting = {call["id"] for call in message.get("tool_calls", ())}
            require(waiting or message["content"] is not None, "content must be a string")
            for reasoning in (self.issued[id] for id in waiting if id in self.issued):
                problem = "The `reasoning_content` in the thinking mode must be passed back."
                require(message.get("reasoning_content") == reasoning, problem)
        require(not waiting, "'tool_calls' must be followed by a tool message for each")

    def events(self, reply):
        yield self._chunk({"role": "assistant", "content": ""})
        if reply.reasoning is not None:
            yield self._chunk({"content": None, "reasoning_content": reply.reasoning})
        yield from (self._chunk({"content": piece}) for piece in reply.text)
        for index, (name, arguments) in enumerate(reply.calls):
            head = {"id": self.new_id("call_"), "type": "function", "function": {"name": name}}
            if reply.reasoning is not None:
                self.issued[head["id"]] = reply.reasoning
            for piece in (head, {"function": {"arguments": json.dumps(arguments)}}):
                yield self._chunk({"tool_calls": [{"index": index, **piece}]})
        if reply.ending == "cut":
            return
        reasons = {"filter": "content_filter", "stop": "tool_calls" if reply.calls else "stop"}
        yield self._chunk({}, reasons.get(reply.ending, reply.ending))
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        if self.reports_usage:
            yield self._chunk({}) | {"choices": [], "usage": usage | {"total_tokens": 18}}
        yield "[DONE]"

    def _chunk(self, delta, reason=None):
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1}
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return head | {"model": self.model, "choices": [choice]}


class Responses(_OpenAI):
    """A current model: no tools on Chat Completions, and with `store` off, no memory of items."""

    protocol, model = "responses", "gpt-5.6"

    def check(self, path, headers, request):
        self.check_key(headers)
        require(
            path.endswith("/responses"),
            f"Function tools with reasoning_effort are not supported for {self.model} in "
            "/v1/chat/completions. Please use /v1/responses instead.",
        )
        require("temperature" not in request, "Unsupported parameter: 'temperature'")
        for tool in request.get("tools", ()):
            require(TOOL_NAME.fullmatch(tool["name"]), "Invalid 'tools[0].name'")
        items = request["input"]
        calls, outputs = (
            sorted(item["call_id"] for item in items if item.get("type") == kind)
            for kind in ("function_call", "function_call_output")
        )
        require(calls == outputs, "No tool output found for function call")
        reasoning = {item["id"]: item for item in items if item.get("type") == "reasoning"}
        for id, item in reasoning.items():
            require(item.get("encrypted_content") == f"sealed-{id}", f"Item {id} not found", 404)
            require(id in self.issued.values(), "The encrypted content could not be verified")
        for id in (item.get("id") for item in items if item.get("id") in self.issued):
            require(self.issued[id] in reasoning, f"{id} lacks its required 'reasoning' item")

    def events(self, reply):
        response = {"id": self.new_id("resp_"), "object": "response", "created_at": 1}
        response |= {"model": self.model, "output": [], "status": "in_progress"}
        yield {"type": "response.created", "response": response}
        items = list(self._items(reply))
        for index, (item, empty, deltas) in enumerate(items):
            at = {"output_index": index, "item_id": item["id"], "content_index": 0}
            yield {"type": "response.output_item.added", "item": item | empty, **at}
            yield from ({"summary_index": 0, **at, **delta} for delta in deltas)
            yield {"type": "response.output_item.done", "item": item, **at}
        if reply.ending == "cut":
            return
        reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(reply.ending)
        status = "incomplete" if reason else "completed"
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": 18}
        response |= {"status": status, "output": [item for item, *_ in items], "usage": usage}
        response["incomplete_details"] = reason and {"reason": reason}
        yield {"type": f"response.{status}", "response": response}

    def _items(self, reply):
        """Each item, what it lacks when it is announced, and its deltas."""
        thought = self.new_id("rs_") if reply.reasoning is not None else None
        if thought:
            self.issued[self.new_id("turn_")] = thought
            part = {"type": "summary_text", "text": reply.reasoning}
            item = {"type": "reasoning", "id": thought, "summary": [part]}
            if "reasoning.encrypted_content" in self.last.get("include", ()):
                item["encrypted_content"] = f"sealed-{thought}"
            deltas = [
                {"type": "response.reasoning_summary_part.added", "part": part | {"text": ""}},
                {"type": "response.reasoning_summary_text.delta", "delta": reply.reasoning},
            ]
            yield item, {"summary": [], "encrypted_content": None}, deltas
        if reply.text:
            content = [{"type": "output_text", "text": "".join(reply.text), "annotations": []}]
            item = {"type": "message", "id": self.new_id("msg_"), "role": "assistant"}
            deltas = [{"type": "response.output_text.delta", "delta": each} for each in reply.text]
            yield item | {"content": content}, {"content": []}, deltas
        for name, arguments in reply.calls:
            item = {"type": "function_call", "id": self.new_id("fc_"), "name": name}
            item |= {"call_id": self.new_id("call_"), "arguments": json.dumps(arguments)}
            if thought:
                self.issued[item["id"]] = thought
            delta = {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
            yield item, {"arguments": ""}, [delta]
