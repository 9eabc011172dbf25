"""A worker's life: ask the host which plugin to be, load it, then serve until killed."""

import asyncio
import faulthandler
import socket
import sys
from collections.abc import Awaitable
from typing import Any, NoReturn

from nekohost.support.event_loop import new_event_loop
from nekohost.wire.messages import Hello, Loaded, Refused, Stop
from nekohost.worker.binding import HANDLER_THREADS
from nekohost.worker.confinement import confine
from nekohost.worker.confinement.habits import hide_other_processes
from nekohost.worker.confinement.refusals import refusals
from nekohost.worker.confinement.unaudited import audit_uvloop
from nekohost.worker.exiting import exit_if_copy, exit_process, prepare_exits
from nekohost.worker.link import Link
from nekohost.worker.loading import load_plugin
from nekohost.worker.logs import forward_logs
from nekohost.worker.outcomes import problem_of
from nekohost.worker.runtime import Runtime
from nekohost.worker.spawned_child import close_pools_at_exit
from nekohost.worker.threads import Threads
from nekohost.worker.watchdog import watch
from plugin.sdk.plugin import link as sdk_link
from plugin.sdk.plugin.context import PluginContext
from plugin.sdk.plugin.link import current_call


def run(host: socket.socket, policy: str = "") -> NoReturn:
    """Never returns to the fork server, whatever the plugin does."""
    try:
        if policy:  # A spawned worker is confined already.
            confine(policy, host)
        audit_uvloop()
        _serve(host)
    except BaseException as error:  # noqa: BLE001 - it escaped from the plugin
        exit_process(error)
    exit_process(SystemExit(1))  # The plugin has stopped the loop.


def _serve(host: socket.socket) -> None:
    host.set_inheritable(False)
    faulthandler.enable(sys.stderr)
    loop = new_event_loop()
    asyncio.set_event_loop(loop)
    loop.set_default_executor(Threads("asyncio"))
    prepare_exits(loop)

    runtime = Runtime()

    def serve(request: Any) -> Awaitable[object]:
        if type(request) is Stop:
            close_pools_at_exit()
            hide_other_processes()
        return runtime.serve(request)

    link = Link(host, loop, serve, runtime.on_notice)
    forward_logs(link)
    launch = loop.run_until_complete(link.request(Hello()))
    refusals.connect(lambda *what: link.notify(Refused(*what)), lambda: current_call.get(None))
    sdk_link.process_link = link
    watch(link, HANDLER_THREADS)

    # The loop is not running here, as in N.E.K.O, so a constructor may call asyncio.run.
    try:
        ctx = PluginContext(link, launch)
        loaded = Loaded(None, runtime.adopt(load_plugin(ctx, link), ctx))
    except BaseException as error:  # noqa: BLE001 - importing runs the plugin's code
        exit_if_copy(error)
        loaded = Loaded(problem_of(error, launch.folder))
    exit_if_copy()
    link.notify(loaded)
    asyncio.set_event_loop(loop)
    loop.run_forever()
