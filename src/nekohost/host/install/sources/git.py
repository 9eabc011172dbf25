"""A commit of a git repository, as a zip. Nothing is checked out, so nothing in it can run."""

import asyncio
import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from nekohost.host.install.sources.release import SILENCE_SECONDS, Release, Report, bad_source
from nekohost.host.install.sources.web import (
    MAX_REPLY_SECONDS,
    check_address,
    downloading,
    is_local,
)
from nekohost.host.packages.archive import check_archive_size
from nekohost.host.packages.origin import Origin
from nekohost.support.environment import environment_for_children
from nekohost.support.errors import Code, HostError
from nekohost.support.process_tree import kill_tree
from nekohost.support.tasks import run_to_end

_REF = re.compile(r"(?!.*\.\.)\w[\w./+-]*")
"""Narrower than git's own rule, so that a ref is never an option, a pattern or a refspec."""
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_ABOUT_ANOTHER_REPOSITORY = re.compile(r"GIT_(\w*DIR|\w*DIRECTOR\w+|WORK_TREE|\w+_FILE|NAMESPACE)")
_AS_COMMITTED = "* -filter -text -ident -export-subst\n"
"""It overrules the repository's .gitattributes, which could name a filter program of the user's."""
_WATCH_SECONDS = 0.5


@dataclass(frozen=True)
class GitSource:
    url: str
    ref: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        url = text.removeprefix("git+")
        parts = check_address(url, schemes=("https", "ssh", "file", "http", "git"))
        if "?" in url or "#" in url:
            raise bad_source(text, "a git address has no ? or #")
        if "@" not in parts.path:
            return cls(url, None)
        url, _, ref = url.rpartition("@")
        if not _REF.fullmatch(ref):
            raise bad_source(text, "what follows its @ is not the name of a branch, tag or commit")
        return cls(url, ref)

    @property
    def address(self) -> str:
        return f"git+{self.url}@{self.ref}" if self.ref else f"git+{self.url}"

    async def release(self) -> Release:
        name, commit = await self._resolve()
        publisher = re.sub(r"/?(\.git)?/?$", "", self.url)
        origin = Origin("git", self.address, None, commit, publisher)
        return Release(origin, partial(self._save, name, commit))

    async def _resolve(self) -> tuple[str | None, str]:
        """The full name of the ref, unless it is a commit's hash, and its commit."""
        ref = self.ref or "HEAD"
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as nowhere:
            try:
                async with asyncio.timeout(MAX_REPLY_SECONDS):
                    listed = await self._git(
                        Path(nowhere), "ls-remote", "--", self.url, ref, f"{ref}^{{}}"
                    )
            except TimeoutError:
                raise self._failure(f"it did not answer in {MAX_REPLY_SECONDS} s") from None
        commits = {name: it for it, name in re.findall(r"(?m)^([0-9a-f]{40,64})\t(\S+)", listed)}
        for name in (ref, f"refs/tags/{ref}", f"refs/heads/{ref}"):
            if name in commits:
                return name, commits.get(f"{name}^{{}}", commits[name])
        if _COMMIT.fullmatch(ref):
            return None, ref
        missing = f"no branch or tag {ref!r}" if self.ref else "no commit on its default branch"
        raise HostError(Code.NOT_FOUND, f"{self.url} has {missing}.")

    async def _save(self, name: str | None, commit: str, target: Path, report: Report) -> None:
        folder = target.with_name("repository")
        (folder / "info").mkdir(parents=True)
        (folder / "info" / "attributes").write_text(_AS_COMMITTED, encoding="utf-8")
        git = partial(self._git, folder, report=report)
        await git("init", "--bare", "--template=")
        fetch = ("fetch", "--no-tags", "--no-recurse-submodules")
        try:
            await git(*fetch, "--depth=1", "--", self.url, name or commit)
        except HostError as error:
            if error.code != Code.DOWNLOAD_FAILED:
                raise
            # A plain file server cannot send part of a history, nor any server a shortened hash.
            await git(*fetch, "--", self.url, *([name] if name else ["refs/*:refs/all/*"]))
        await git("archive", "--format=zip", "--output=archive.zip", f"{commit}^{{commit}}")
        (folder / "archive.zip").rename(target)

    async def _git(self, folder: Path, *arguments: str, report: Report | None = None) -> str:
        """Runs git in `folder`, which may not outgrow a package. Gives what it printed."""
        if not (program := shutil.which("git")):
            raise self._failure("git is not installed. Install it, or use the package's URL")
        output = folder / "output"
        with output.open("wb") as printed:
            process = await asyncio.create_subprocess_exec(
                *(program, *self._settings(), *arguments),
                cwd=folder,
                env=self._environment(),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                start_new_session=True,  # With no terminal, ssh cannot wait there for an answer.
            )
        try:
            while process.returncode is None:
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.wait(), _WATCH_SECONDS)
                check_archive_size(self.address, size := await asyncio.to_thread(_size_of, folder))
                if report and process.returncode is None and arguments[0] == "fetch":
                    report(downloading(size))
        finally:
            if process.returncode is None:
                await run_to_end(asyncio.to_thread(kill_tree, process.pid))
                await process.wait()
        with output.open(encoding="utf-8", errors="replace") as text:
            said = text.read(100_000)
        if process.returncode and "terminal prompts disabled" in said:
            remedy = "Save it with git's credential helper, or use git+ssh://"
            raise self._failure(f"it does not exist, or needs a password. {remedy}")
        if process.returncode:
            raise self._failure(" ".join(said.split())[-500:].rstrip("."))
        return said

    def _settings(self) -> list[str]:
        settings = [
            f"core.hooksPath={os.devnull}",
            "gc.auto=0",
            "maintenance.auto=false",
            "http.lowSpeedLimit=1",
            f"http.lowSpeedTime={SILENCE_SECONDS}",
        ]
        if is_local(self.url):  # Plain http is allowed here, and must not lead elsewhere.
            settings += ["http.followRedirects=false", "http.proxy="]
        return [word for setting in settings for word in ("-c", setting)]

    def _environment(self) -> dict[str, str]:
        inherited = environment_for_children().items()
        return {
            **{key: it for key, it in inherited if not _ABOUT_ANOTHER_REPOSITORY.fullmatch(key)},
            "GIT_DIR": ".",
            # It also holds for redirects. Many users' settings turn https into ssh, or the reverse.
            "GIT_ALLOW_PROTOCOL": f"https:ssh:{self.url.partition(':')[0].lower()}",
            "GIT_TERMINAL_PROMPT": "0",
            "GCM_INTERACTIVE": "never",
        }

    def _failure(self, cause: str) -> HostError:
        return HostError(Code.DOWNLOAD_FAILED, f"{self.address} cannot be fetched: {cause}.")


def _size_of(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # git has just renamed it.
            size += path.stat().st_size if path.is_file() else 0
    return size
