"""`McpServers`: the file of MCP servers, and a plugin for each, kept in step with it."""

import asyncio
import importlib
import json
import logging
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import msgspec

from nekohost.host import Host, Plugin
from nekohost.mcp_client.folders import plugin_id_of, sign_in_folder, write_folder
from nekohost.mcp_client.masks import Masks
from nekohost.mcp_client.server_entry import (
    OAuthClient,
    ServerEntry,
    entry_as_written,
    readable_part,
    unknown_keys,
    usable_entry,
)
from nekohost.mcp_client.servers_file import ServersFile
from nekohost.mcp_client.sign_in_files import SignInFiles
from nekohost.support.errors import Code, HostError
from nekohost.support.files import write_atomically
from nekohost.support.phrases import phrased
from nekohost.support.tasks import run_to_end
from nekohost.wire.messages import Table

if TYPE_CHECKING:
    from nekohost.mcp_client.oauth import SignIn

logger = logging.getLogger(__name__)

MAX_NAME_CHARACTERS = 64
MAX_ATTEMPTS = 32


async def _nothing() -> None:
    pass


@dataclass
class Attempt:
    """A sign-in that has begun."""

    server: str
    url: str
    """Where the user's browser is to go."""
    state: str
    from_manager: bool
    flow: "SignIn"
    is_over: bool = False
    error: HostError | None = None


class McpServers:
    """Its methods raise `HostError`. Changes take turns, and each reads the file afresh."""

    def __init__(self, host: Host, path: Path | None = None) -> None:
        """Without `path`, it is the data folder's own file, which need not exist."""
        self.path = path.expanduser().resolve() if path else host.layout.own / "mcp.json"
        self._is_named = path is not None
        self._host = host
        self._served: Table = {}
        """Each server's item, as it was when its plugin was last started for it."""
        self._attempts: dict[str, Attempt] = {}
        self._turn = asyncio.Lock()

    def start(self) -> None:
        """A faulty file stops the host only if the user has just named it."""
        if self._is_named and not self.path.exists():
            raise HostError(Code.INVALID_FILE, f"{self.path} does not exist.")
        try:
            self._served = _enabled(ServersFile(self.path))
        except HostError as error:
            if self._is_named:
                raise
            logger.warning("No MCP server is started. %s", error)
        record = self._host.layout.named_mcp_file  # So that a backup can tell whether it has it.
        if self._is_named:
            write_atomically(record, json.dumps([str(self.path)]).encode())
        elif self.path.exists():
            record.unlink(missing_ok=True)
        self._host.add_paths(*map(self._write_folder, self._served))

    async def read(self) -> ServersFile:
        return await asyncio.to_thread(ServersFile, self.path)

    def plugin_of(self, name: str) -> Plugin | None:
        """None if it is not served, or another plugin has its id."""
        plugin = self._host.plugins.get(plugin_id_of(name))
        return plugin if plugin and plugin.folder.parent == self._host.layout.mcp_plugins else None

    def sign_in_files(self, name: str) -> SignInFiles:
        return SignInFiles(sign_in_folder(self._host.layout, name))

    # Changes

    async def reload(self) -> None:
        """Follow what has been changed in the file by hand."""
        async with self._turn:
            await run_to_end(self._follow(await self.read()))

    async def add(self, name: str, item: Table) -> None:
        if not (name.isprintable() and 0 < len(name) <= MAX_NAME_CHARACTERS and name.strip(" .")):
            message = f"A server's name has 1 to {MAX_NAME_CHARACTERS} printable characters."
            raise HostError(Code.VALIDATION_ERROR, message)
        async with self._turn:
            file = await self.read()
            if name in file.items or self._host.plugins.rival_for(plugin_id_of(name)):
                message = f"The name {name!r} is taken. Choose another."
                raise HostError(Code.CONFLICT, phrased(message, "mcp_name_taken", server=name))
            file.items[name] = self._checked(item, ServerEntry())
            await run_to_end(self._save(file))

    async def change(self, name: str, item: Table) -> None:
        """`item` may have masks from `Masks`. The keys that only other clients know are kept."""
        async with self._turn:
            file = await self.read()
            saved = file.item(name)
            file.items[name] = unknown_keys(saved) | self._checked(item, readable_part(saved))
            await run_to_end(self._save(file))

    async def remove(self, name: str) -> None:
        """Also forget its sign-in and approvals, which a later one of that name must not get."""
        async with self._turn:
            file, entry = await self.read(), None
            file.item(name)
            with suppress(HostError):
                entry = file.entry(name)
            del file.items[name]
            await run_to_end(self._save(file))
            if not self._host.plugins.get(plugin_id := plugin_id_of(name)):
                await self._host.grants.forget(plugin_id)
                await self._host.preferences.forget(plugin_id)
            await self._forget_sign_in(name, entry)

    async def _save(self, file: ServersFile) -> None:
        await asyncio.to_thread(file.save)
        await self._follow(file)

    def _checked(self, item: Table, saved: ServerEntry) -> Table:
        try:
            entry = Masks(saved).restore(entry_as_written(item))
            checked: Table = msgspec.to_builtins(entry)
            if entry.oauth == OAuthClient():
                checked.pop("oauth", None)
            if not entry.disabled:
                usable_entry(checked, self.path)
        except ValueError as error:
            raise HostError(Code.VALIDATION_ERROR, f"The server is not saved: {error}.") from None
        return unknown_keys(item) | checked

    async def _follow(self, file: ServersFile) -> None:
        host, wanted = self._host, _enabled(file)
        for name in self._served.keys() - wanted.keys():
            if plugin := self.plugin_of(name):
                await host.remove(plugin.id)
            del self._served[name]
            await self._drop_folder(name)
        for name, item in wanted.items():
            if self.plugin_of(name) is None:
                await self._drop_folder(name)
                host.add_paths(await asyncio.to_thread(self._write_folder, name))
            elif self._served.get(name) != item:
                await self._restart(name)
            self._served[name] = item

    def _write_folder(self, name: str) -> Path:
        return write_folder(self._host.layout, self.path, name)

    async def _drop_folder(self, name: str) -> None:
        folder = self._host.layout.mcp_plugins / plugin_id_of(name)
        with suppress(ValueError):
            self._host.paths.served.remove(folder)
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    async def _restart(
        self, name: str, meanwhile: Callable[[], Awaitable[None]] = _nothing
    ) -> None:
        """One that the user has stopped stays so. It does not wait for the start to end."""
        if plugin := self.plugin_of(name):
            await self._host.lifecycle.swap(plugin.id, plugin.folder, meanwhile)
        else:
            await meanwhile()

    # Signing in

    async def begin_sign_in(self, name: str, redirect_uri: str, *, from_manager: bool) -> Attempt:
        entry = (await self.read()).entry(name)
        if not entry.can_sign_in:
            message = f"The MCP server {name!r} has a command, or an authorization of its own."
            raise HostError(Code.VALIDATION_ERROR, f"{message} There is nothing to sign in to.")
        flow = (await _oauth()).SignIn(entry, self.sign_in_files(name))
        url, state = await flow.begin(redirect_uri)
        self._attempts[state] = attempt = Attempt(name, url, state, from_manager, flow)
        if len(self._attempts) > MAX_ATTEMPTS:
            del self._attempts[next(iter(self._attempts))]
        return attempt

    def attempt(self, state: str) -> Attempt:
        if state not in self._attempts:
            message = "This sign-in is not known, or the host has restarted since. Begin again."
            raise HostError(Code.NOT_FOUND, phrased(message, "mcp_sign_in_unknown"))
        return self._attempts[state]

    async def finish_sign_in(self, attempt: Attempt, callback_url: str) -> None:
        """A failure goes into `attempt`. A second visit of the callback changes nothing."""
        async with self._turn:
            if attempt.is_over:
                return
            try:
                self.attempt(attempt.state)  # A sign-out may have come first.
                await attempt.flow.finish(callback_url)
                await self._restart(attempt.server)
            except HostError as error:
                attempt.error = error
            attempt.is_over = True

    async def sign_out(self, name: str) -> None:
        async with self._turn:
            entry = (await self.read()).entry(name)
            await self._restart(name, partial(self._forget_sign_in, name, entry))

    async def _forget_sign_in(self, name: str, entry: ServerEntry | None) -> None:
        files = self.sign_in_files(name)
        self._attempts = {key: it for key, it in self._attempts.items() if it.server != name}
        if entry and files.grant_for(entry.url):
            try:
                await (await _oauth()).revoke(entry, files)
            except HostError as error:
                logger.warning("The tokens of %r are deleted, but not revoked. %s", name, error)
        await asyncio.to_thread(files.delete)


def _enabled(file: ServersFile) -> Table:
    return {name: item for name, item in file.items.items() if not readable_part(item).disabled}


async def _oauth() -> ModuleType:
    """The SDK takes half a second to import."""
    return await asyncio.to_thread(importlib.import_module, "nekohost.mcp_client.oauth")
