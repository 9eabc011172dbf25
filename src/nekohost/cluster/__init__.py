"""Plugins on other machines: NATS as a second transport for the messages of `nekohost.wire`.

    host:  Calls → RemoteRunner → NodeSession ─┐                  ┌─ Uplink → Agent → Supervisor
           Services ←──────────────────────┴─ Channel (NATS) ─┴─ Outbox ←───────── worker

Each plugin of each node has a channel of its own, as each local plugin has a socket.
"""

from importlib.util import find_spec

from nekohost.support.errors import Code, HostError

if not (find_spec("nats") and find_spec("nkeys")):
    raise HostError(
        Code.NOT_FOUND, "Nodes need the NATS client. Add it with: pip install 'nats-py[nkeys]'"
    )

from nekohost.cluster.gateway import join
from nekohost.cluster.node import Node

__all__ = ["Node", "join"]
