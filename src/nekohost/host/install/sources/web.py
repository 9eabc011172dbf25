"""Fetching over HTTP. Every address passes `check_address`, also each one of a redirect."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import SplitResult, urlsplit

import msgspec

from nekohost.host.install.sources.release import SILENCE_SECONDS, Report, bad_source
from nekohost.host.packages.archive import check_archive_size
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrased
from nekohost.support.sizes import MIB
from nekohost.support.tasks import run_to_end
from nekohost.support.version import __version__

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

MAX_REDIRECTS = 10
MAX_REPLY_BYTES = 4 * MIB
MAX_REPLY_SECONDS = 60
_REPORT_SECONDS = 0.5
_HEADERS = {"User-Agent": f"nekohost/{__version__}", "Accept-Encoding": "identity"}


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def check_address(
    url: str, named_by: str | None = None, schemes: tuple[str, ...] = ("https", "http")
) -> SplitResult:
    """`named_by` is the address of the server that gave `url`, unless the user did."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise bad_source(url, "it is not a valid address") from None
    if parts.password or (parts.username and parts.scheme != "ssh"):
        shown = url.replace(parts.netloc, parts.netloc.rpartition("@")[2])
        raise bad_source(shown, "it holds a user name or a password, which would be recorded")
    if parts.scheme not in schemes:
        raise bad_source(url, f"it must begin with {' or '.join(f'{it}://' for it in schemes)}")
    is_plain = re.fullmatch(r"(\w[\w.-]*@)?(\w[\w.-]*|\[[\da-fA-F:]+\])(:\d+)?", parts.netloc)
    if not url.isprintable() or not (is_plain or (parts.scheme, parts.netloc) == ("file", "")):
        raise bad_source(url, "it is not a valid address")
    if parts.scheme in ("http", "git") and not is_local(url):
        reason = f"anyone on the way to another machine can alter plain {parts.scheme}. Use https"
        raise bad_source(url, reason, "plain_http")
    if named_by and is_local(url) and not is_local(named_by):
        raise bad_source(url, f"{site_of(named_by)} may not lead to an address on this machine")
    return parts


def configured_address(variable: str, default: str) -> str:
    """The address of a service, which the environment can replace or turn off."""
    address = os.environ.get(variable, "").strip().rstrip("/") or default
    if address == "off":
        message = f"{site_of(default)} is not contacted, since {variable} is 'off'."
        raise HostError(Code.FORBIDDEN, phrased(message, "source_off", variable=variable))
    try:
        check_address(address)
    except HostError as error:
        raise HostError(Code.VALIDATION_ERROR, f"{variable}: {error.message}") from None
    return address


def site_of(url: str) -> str:
    return urlsplit(url).netloc


async def get_bytes(url: str, headers: Mapping[str, str] | None = None) -> bytearray:
    body = bytearray()
    try:
        async with asyncio.timeout(MAX_REPLY_SECONDS), _opened(url, None, headers) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise unreadable(url, f"it is over {MAX_REPLY_BYTES // MIB} MiB")
    except TimeoutError:
        raise _unreachable(url, f"it took over {MAX_REPLY_SECONDS} s") from None
    return body


async def get_json(url: str, shape: type[T], headers: Mapping[str, str] | None = None) -> T:
    try:
        return msgspec.json.decode(await get_bytes(url, headers), type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise unreadable(url, str(error)) from None


async def download(url: str, named_by: str | None, target: Path, report: Report) -> None:
    async with _opened(url, named_by) as response:
        length = response.headers.get("content-length", "")
        size = int(length) if length.isdecimal() else 0
        received, reported, reported_at = 0, 0, 0.0
        check_archive_size(url, size)
        with target.open("wb") as file:
            unwritten = bytearray()
            async for chunk in response.aiter_bytes():
                received += len(chunk)
                check_archive_size(url, received)
                unwritten += chunk
                if len(unwritten) >= MIB:
                    await run_to_end(asyncio.to_thread(file.write, unwritten))
                    unwritten.clear()
                has_leapt = size and received - reported > size / 10
                if has_leapt or time.monotonic() - reported_at > _REPORT_SECONDS:
                    report(downloading(received, size))
                    reported, reported_at = received, time.monotonic()
            await run_to_end(asyncio.to_thread(file.write, unwritten))


def downloading(received: int, size: int = 0) -> str:
    amount = f"{received / MIB:.1f} MiB" if received > MIB // 10 else f"{received / 1024:.0f} KiB"
    if not size:
        return phrased(f"Downloading: {amount}", "downloading", amount=amount)
    percent = min(100, received * 100 // size)
    message = f"Downloading: {amount} ({percent}%)"
    return phrased(message, "downloading", amount=amount, percent=percent)


def unreadable(url: str, reason: str) -> HostError:
    message = f"The reply from {url} cannot be used: {reason}."
    return HostError(Code.DOWNLOAD_FAILED, message)


@asynccontextmanager
async def _opened(
    url: str, named_by: str | None, headers: Mapping[str, str] | None = None
) -> AsyncIterator["httpx2.Response"]:
    """A reply of 200, with its body unread."""
    for _ in range(MAX_REDIRECTS + 1):
        check_address(url, named_by)
        async with _requested(url, headers) as response:
            if response.next_request is None:
                _check_status(url, response)
                yield response
                return
            url, named_by = str(response.next_request.url), url
    raise unreadable(url, f"it redirects more than {MAX_REDIRECTS} times")


@asynccontextmanager
async def _requested(
    url: str, headers: Mapping[str, str] | None
) -> AsyncIterator["httpx2.Response"]:
    client = await asyncio.to_thread(_new_client, url)
    import httpx2

    response = None
    try:
        async with client, client.stream("GET", url, headers=headers) as response:
            yield response
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        is_silent = isinstance(error, httpx2.TimeoutException)
        cause = f"it was silent for {SILENCE_SECONDS} s" if is_silent else str(error) or repr(error)
        if response is None:
            raise _unreachable(url, cause) from error
        message = f"The download from {site_of(url)} was cut short: {cause}. Try again."
        message = phrased(message, "download_cut", site=site_of(url))
        raise HostError(Code.DOWNLOAD_FAILED, message) from error


def _new_client(url: str) -> "httpx2.AsyncClient":
    """It imports, and reads certificates, for longer than other plugins' calls may wait."""
    import httpx2

    import_module("anyio._backends._asyncio")
    try:
        direct = httpx2.AsyncHTTPTransport() if is_local(url) else None  # Past any proxy.
        return httpx2.AsyncClient(headers=_HEADERS, timeout=SILENCE_SECONDS, transport=direct)
    except (ValueError, OSError, httpx2.InvalidURL) as error:
        raise _unreachable(url, f"the proxy or certificate setting is wrong ({error})") from error


def _check_status(url: str, response: "httpx2.Response") -> None:
    status = response.status_code
    if status == 200:
        return
    shown = url.partition("?")[0]  # After a redirect, the rest is a signature.
    if status in (404, 410):
        raise HostError(Code.NOT_FOUND, f"There is nothing at {shown}.")
    if status == 429 or response.headers.get("x-ratelimit-remaining") == "0":
        message = f"{site_of(url)} has had too many requests from this address. Try again later."
        raise HostError(Code.DOWNLOAD_FAILED, message)
    raise HostError(Code.DOWNLOAD_FAILED, f"{shown} answered with the status {status}.")


def _unreachable(url: str, cause: str) -> HostError:
    site = site_of(url)
    message = f"{site} cannot be reached: {cause.rstrip('.')}. Check the network, and try again."
    return HostError(Code.DOWNLOAD_FAILED, phrased(message, "site_unreachable", site=site))
