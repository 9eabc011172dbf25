"""The gateway: plugins ask the user's models through it, and never get a key.

    plugin's client → its link (through a node, if any) → Services → Gateway → Models → provider

| Module | Job |
|---|---|
| `gateway` | Takes a request through the steps below, and ends it when its plugin ends |
| `completion_request` | Reads the body, and estimates what it may cost |
| `usages` | Which saved model a plugin's usage gets |
| `spending` | Tokens by plugin and day, and the budget |
| `exchange` | The reply in OpenAI's shapes, until the plugin has read it |
| `reasoning` | What a provider wants back with the results of its tool calls |
| `views` | What the manager is shown |
"""

from nekohost.models.gateway.gateway import Gateway, offering_models

__all__ = ["Gateway", "offering_models"]
