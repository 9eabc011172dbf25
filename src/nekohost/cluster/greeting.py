"""How a node finds the host: they swap versions, and the inboxes of a new channel."""

from msgspec import DecodeError, Struct, msgpack

from nekohost.cluster.broker import FAILURES, Broker
from nekohost.support.version import __version__

HOST_SUBJECT = "nekohost.host"
_ANSWER_SECONDS = 2


class Greeting(Struct):
    version: str
    inbox: str
    """Empty if no channel is to be opened."""


def encode_greeting(inbox: str = "") -> bytes:
    return msgpack.encode(Greeting(__version__, inbox))


decode_greeting = msgpack.Decoder(Greeting).decode


async def greet_host(broker: Broker, inbox: str = "") -> Greeting | None:
    """The host's answer, or None if there is none."""
    try:
        reply = await broker.client.request(HOST_SUBJECT, encode_greeting(inbox), _ANSWER_SECONDS)
        return decode_greeting(reply.data)
    except (*FAILURES, DecodeError):
        return None
