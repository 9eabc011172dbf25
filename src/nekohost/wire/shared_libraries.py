"""The libraries that forked workers may share, so that each need not import a copy of its own."""

from typing import NamedTuple

PRELOADED = ("msgspec", "typing_extensions", "uvloop")
"""What every forked worker has. A plugin that brings its own copy of one is spawned."""


class SharedLibrary(NamedTuple):
    modules: tuple[str, ...]
    """What a fork server imports: the library, and the parts that it would import at first use."""
    variables: tuple[str, ...] = ()
    """How the environment variables begin that it reads only once, as it is imported."""
    extras: tuple[str, ...] = ()
    """Optional modules that it looks for as it is imported, and that plugins often bring."""


_BROTLI = ("brotli", "brotlicffi")

SHARED_LIBRARIES = {
    "pydantic": SharedLibrary(("plugin.sdk.plugin.settings",), variables=("PYDANTIC_",)),
    "httpx": SharedLibrary(
        ("httpx", "httpcore", "anyio._backends._asyncio", "certifi"),
        extras=(*_BROTLI, "h2", "zstandard"),
    ),
    "aiohttp": SharedLibrary(
        ("aiohttp",),
        variables=("AIOHTTP_", "SSL_CERT_", "SSLKEYLOGFILE"),
        extras=(*_BROTLI, "aiodns"),
    ),
    "openai": SharedLibrary(
        ("openai", "openai.resources.chat", "plugin.sdk.plugin.models.transport"),
        variables=("OPENAI_LOG", "OPENAI_API_TYPE", "OPENAI_API_VERSION", "AZURE_OPENAI_"),
        extras=_BROTLI,
    ),
}
"""None of them starts a thread as it is imported."""
