"""A worker's life: ask the host which plugin to be, load it, then serve until killed."""

import asyncio
import faulthandler
import os
import socket
import sys
import traceback
from typing import NoReturn

from nekohost.support.event_loop import new_event_loop
from nekohost.wire.messages import Hello, Loaded
from nekohost.worker.link import Link
from nekohost.worker.loading import load_plugin
from nekohost.worker.logs import flush_output, forward_logs
from nekohost.worker.outcomes import problem_of
from nekohost.worker.runtime import Runtime
from nekohost.worker.watchdog import watch_loop
from plugin.sdk.plugin.context import PluginContext


def run(host: socket.socket) -> NoReturn:
    status = 1
    try:
        _serve(host)
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    except BaseException:  # noqa: BLE001 - it escaped from the plugin; the host logs stderr
        traceback.print_exc()
    finally:
        flush_output()
        os._exit(status)  # Neither wait for the plugin's threads, nor return to the fork server.


def _serve(host: socket.socket) -> None:
    host.set_inheritable(False)
    faulthandler.enable(sys.stderr)
    loop = new_event_loop()
    asyncio.set_event_loop(loop)

    runtime = Runtime()
    link = Link(host, loop, runtime.serve, runtime.on_notice)
    forward_logs(link)
    launch = loop.run_until_complete(link.request(Hello()))
    watch_loop(link)

    # The loop is not running here, as in N.E.K.O, so a constructor may call asyncio.run.
    try:
        ctx = PluginContext(link, launch)
        loaded = Loaded(None, runtime.adopt(load_plugin(ctx), ctx))
    except BaseException as error:  # noqa: BLE001 - importing runs the plugin's code
        loaded = Loaded(problem_of(error, launch.folder))
    link.notify(loaded)
    asyncio.set_event_loop(loop)
    loop.run_forever()
