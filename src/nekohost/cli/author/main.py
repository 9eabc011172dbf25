"""The arguments of `neko-plugin`. Each command's module is imported only when it runs."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from nekohost.cli.terminal import printable
from nekohost.support.errors import HostError
from nekohost.support.version import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe may lack Chinese.
    try:
        import_module(f"nekohost.cli.author.{options.module}").run(options)
    except (HostError, OSError) as error:
        sys.stdout.flush()
        print(printable(f"[FAIL] {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="neko-plugin", description="Create, check and package N.E.K.O plugins."
    )
    parser.add_argument("--version", action="version", version=f"neko-plugin {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str, module: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about)
        added.set_defaults(module=module)
        return added

    init = command("init", "Create a working plugin, with a test.", "init")
    init.add_argument("id", help="lower-case letters, digits and '_'")
    init.add_argument("-o", "--output", type=Path, help="the plugin's folder (default: ./ID)")
    init.add_argument("--name", help="the name that people see")
    init.add_argument("--type", choices=("plugin", "adapter"), default="plugin")
    init.add_argument("--remote", metavar="URL", help="the git origin to add")

    check = command("check", "Find mistakes, without running the plugin.", "check")
    _add_plugin(check)
    check.add_argument("-s", "--strict", action="store_true", help="require README, test, etc.")
    check.add_argument(
        "-r", "--release", action="store_true", help="also run the tests and build the package"
    )
    check.add_argument("--skip-tests", action="store_true", help="with --release")
    check.add_argument("-t", "--target-dir", type=Path, metavar="DIR", help="with --release")

    sync = command("sync", "Install the declared libraries into vendor/.", "sync")
    _add_plugin(sync)
    sync.add_argument("--python", default=sys.executable, help="the Python to install them for")
    sync.add_argument("--clean", action="store_true", help="drop all that vendor/ holds now")

    _add_build_arguments(command("build", "Write a .neko-plugin or .neko-bundle.", "build"))

    inspect = command("inspect", "Show what a package holds.", "inspect")
    inspect.add_argument("package", type=Path)
    verify = command("verify", "Fail unless a package's payload hash is right.", "inspect")
    verify.add_argument("package", type=Path)
    return parser


def _add_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plugin", nargs="?", default=".", help="its folder (default: this one)")
    _add_plugins_root(parser)


def _add_plugins_root(parser: argparse.ArgumentParser) -> None:
    about = "the folder in which plugins are looked up"
    parser.add_argument("--plugins-root", type=Path, default=Path(), metavar="DIR", help=about)


def _add_build_arguments(build: argparse.ArgumentParser) -> None:
    build.add_argument("plugins", nargs="*", metavar="plugin", help="folders (default: this one)")
    _add_plugins_root(build)
    build.add_argument("-a", "--all", action="store_true", help="every plugin in --plugins-root")
    where = build.add_mutually_exclusive_group()
    where.add_argument("-o", "--out", type=Path, metavar="FILE", help="the one file to write")
    where.add_argument("-t", "--target-dir", type=Path, metavar="DIR", help="default: dist/")
    bundle = build.add_argument_group("bundles")
    bundle.add_argument("-b", "--bundle", action="store_true", help="one file for all the plugins")
    bundle.add_argument("--bundle-id", metavar="ID", help="default: their ids, joined by '__'")
    bundle.add_argument("--package-name", metavar="TEXT")
    bundle.add_argument("--package-description", metavar="TEXT", default="")
    bundle.add_argument("--version", default="0.1.0")
