"""Having the kernel confine this process, and all that it will start. It must have no thread yet."""

import ctypes
import os
import socket
import struct
import sys

from nekohost.support import system_calls
from nekohost.wire.policy import Policy
from nekohost.worker.confinement import landlock, seccomp

assert sys.platform == "linux"

_CAPABILITIES_VERSION_3 = 0x20080522
_KEPT_CAPABILITIES = 1 << 1 | 1 << 10
"""Root may still use files that another user owns, where Landlock allows, and low ports."""


def enter_sandbox(policy: Policy, host: socket.socket) -> None:
    """If there is to be a broker, the first byte on `host` carries its descriptor."""
    kernel = policy.kernel
    system_calls.forbid_new_privileges()
    landlock.restrict(policy)
    _drop_capabilities()
    program = seccomp.build_filter(kernel, policy.network, policy.programs, policy.desktop)
    listener = system_calls.install_filter(program, with_listener=kernel.has_broker)
    if kernel.has_broker:
        socket.send_fds(host, [b"\0"], [listener])
        os.close(listener)


def _drop_capabilities() -> None:
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION_3, 0))
    held = ctypes.create_string_buffer(24)
    system_calls.system_call("capget", header, held)
    kept = struct.unpack_from("I", held)[0] & _KEPT_CAPABILITIES
    system_calls.system_call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
