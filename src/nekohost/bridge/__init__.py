"""nekohost's plugins, used from N.E.K.O.

      N.E.K.O                              nekohost
    ┌─────────────────┐   poll           ┌──────────────────────────────────┐
    │ nekohost_bridge │ ───────────────► │ Offers    entries and tools      │
    │                 │ ◄─────────────── │ Outbox    pushes and cards       │
    │                 │   calls          │                                  │
    │                 │ ───────────────► │ BridgeCalls                      │
    │                 │   conversation   │                                  │
    │                 │ ───────────────► │ Conversation, in host/services/  │
    └─────────────────┘                  └──────────────────────────────────┘

The plugin, in `nekohost_bridge/`, makes every request, so N.E.K.O needs no open port.
"""

from nekohost.bridge.bridge import Bridge

__all__ = ["Bridge"]
