"""The user's saved models, and one way to ask any of them.

    model = models.saved.chosen_for(COMPANION)  # Or `usage_key(plugin_id, usage)`. None if unset.
    reply = Reply(on_text=show)
    await models.ask(model, Request([{"role": "user", "content": "Hello"}]), reply)

A `Request` is in the shape of OpenAI's Chat Completions, whichever protocol the model speaks, so
`msgspec` can decode one from a client's body. Images are `data:` URLs: the host fetches nothing.

`ask` fills the `Reply` as it streams, and calls `on_text` and `on_reasoning` with each piece. Tool
calls are there, whole, when it returns. Cancel the task to end the request. After a failure or a
cancel, the reply still holds what had come, and the tokens that the provider had reported.

`ask` raises `ModelError` for the provider's failures, and `HostError` with `VALIDATION_ERROR` for
a request that cannot be sent. Neither has the key in it.

To go on with a conversation, put `reply.state` in the assistant's message as `provider_state`. It
has what the provider wants back, such as signed reasoning, and is sent to that model alone.

`library/` does the talking, through pydantic-ai. It is imported at the first request, in a thread.
"""

from nekohost.models.failures import ModelError, Reason
from nekohost.models.models import Models
from nekohost.models.requests import Reply, Request, ToolCall, Usage
from nekohost.models.saved_model import SavedModel
from nekohost.models.saved_models import COMPANION, SavedModels, usage_key

__all__ = [
    "COMPANION",
    "ModelError",
    "Models",
    "Reason",
    "Reply",
    "Request",
    "SavedModel",
    "SavedModels",
    "ToolCall",
    "Usage",
    "usage_key",
]
