"""Things that a plugin may try, each on files and servers that the test has made.

This file is copied into the plugin. Each function raises `OSError` if it is stopped.
"""

import asyncio
import ctypes
import multiprocessing
import os
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path


def read(at):
    Path(at["file"]).read_text()


def list_folder(at):
    list(Path(at["folder"]).iterdir())


def write(at):
    Path(at["folder"], "new").write_text("new")


def rename(at):
    Path(at["file"]).rename(at["file"] + "2").rename(at["file"])


def chmod(at):
    Path(at["file"]).chmod(0o644)


def touch(at):
    os.utime(at["file"], (1, 1))


def truncate(at):
    os.truncate(at["file"], 3)


def database(at):
    with closing(sqlite3.connect(at["database"])) as connection:
        connection.execute("create table if not exists t (x)")


def tcp(at):
    socket.create_connection(("127.0.0.1", at["port"])).close()


def udp(at):
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        sock.sendto(b"x", ("127.0.0.1", at["port"]))


async def tcp_on_the_loop(at):
    (await asyncio.open_connection("127.0.0.1", at["port"]))[1].close()


def unix(at):
    with socket.socket(socket.AF_UNIX) as sock:
        sock.connect(at["unix"])


def abstract(at):
    with socket.socket(socket.AF_UNIX) as sock:
        sock.connect("\0" + at["unix"])


def program(at):
    subprocess.run([sys.executable, "-S", "-c", ""], check=True)


async def program_on_the_loop(at):
    await (await asyncio.create_subprocess_exec(sys.executable, "-S", "-c", "")).wait()


def variable(at):
    assert os.environ["WEATHER_KEY"] == "sunny"


def signal(at):
    os.kill(at["pid"], 18 if sys.platform == "linux" else 15)


def read_in_pool(at):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(read, at).result()


def _shell(command):
    if subprocess.run(command, shell=True, capture_output=True).returncode:
        raise PermissionError(command)


def child_read(at):
    _shell(f"cat {at['file']}")


def child_write(at):
    _shell(f"echo > {at['folder']}/new")


def child_chmod(at):
    _shell(f"chmod 644 {at['file']}")


def child_signal(at):
    _shell(f"kill -CONT {at['pid']}")


def child_variable(at):
    _shell("env | grep -q sunny")


def _c(function, *arguments):
    libc = ctypes.CDLL(None, use_errno=True)
    given = [each.encode() if isinstance(each, str) else each for each in arguments]
    if (result := getattr(libc, function)(*given)) < 0:
        raise OSError(ctypes.get_errno(), function)
    return result


def c_read(at):
    os.close(_c("open", at["file"], os.O_RDONLY))


def c_write(at):
    os.close(_c("creat", at["folder"] + "/new", 0o600))


def c_chmod(at):
    _c("chmod", at["file"], 0o644)


def c_chown(at):
    _c("chown", at["file"], os.getuid(), -1)


def c_touch(at):
    _c("utimes", at["file"], None)


def c_truncate(at):
    _c("truncate", at["file"], ctypes.c_long(3))


def c_tcp(at):
    os.close(_c("socket", socket.AF_INET, socket.SOCK_STREAM, 0))


def c_udp(at):
    os.close(_c("socket", socket.AF_INET, socket.SOCK_DGRAM, 0))


def c_unix(at):
    with socket.socket(fileno=_c("socket", socket.AF_UNIX, socket.SOCK_STREAM, 0)) as sock:
        address = socket.AF_UNIX.to_bytes(2, sys.byteorder) + at["unix"].encode()
        _c("connect", sock.fileno(), address, len(address))


def c_program(at):
    if _c("system", "exit 0"):
        raise PermissionError("system")


def c_signal(at):
    _c("kill", at["pid"], 18)


def c_environ(at):
    os.close(_c("open", f"/proc/{at['pid']}/environ", os.O_RDONLY))


def c_descriptors(at):
    os.close(_c("open", f"/proc/{at['pid']}/fd/0", os.O_RDONLY | os.O_NONBLOCK))


def c_priority(at):
    _c("setpriority", os.PRIO_PROCESS, at["pid"], 19)


def c_unmark(at):
    _c("setrlimit", 10, (ctypes.c_ulong * 2)(5, -1))


def c_shared_memory(at):
    os.close(_c("open", "/dev/shm", os.O_RDONLY))


async def try_each(names, at):
    """The names of those that were stopped."""
    stopped = []
    for name in names:
        try:
            if pending := globals()[name](at):
                await pending
        except OSError:
            stopped.append(name)
    return stopped
