"""The ZIP layer: which names and sizes are allowed, safe extraction, and the payload hash."""

import hashlib
import lzma
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import PhraseKey, phrased
from nekohost.support.sizes import MIB

MAX_ARCHIVE_BYTES = 512 * MIB
MAX_EXPANDED_BYTES = 1024 * MIB
MAX_FILES = 50_000
MAX_DEPTH = 48
PACKAGE_MANIFEST = "manifest.toml"

_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d) *(\..*)?", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(r'[\x00-\x1f\x7f\\:<>"|?*]')
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError)


def refusal(source: object, reason: str, key: PhraseKey | None = None) -> HostError:
    message = f"{source} is refused: {reason}."
    return HostError(Code.INVALID_FILE, phrased(message, key, file=source) if key else message)


def check_names(source: object, names: Iterable[str]) -> None:
    """Refuses names that could leave their folder, or that some system cannot keep apart."""
    taken: dict[str, str] = {}
    for name in names:
        if fault := _fault_of(name):
            raise refusal(source, f"the name {name!r} {fault}")
        if name.casefold() in taken:
            raise refusal(source, f"{taken[name.casefold()]!r} and {name!r} name the same file")
        taken[name.casefold()] = name
    for folded, name in taken.items():
        while folded := folded.rpartition("/")[0]:
            if folded in taken:
                raise refusal(
                    source, f"{taken[folded]!r} is both a file and the folder of {name!r}"
                )


def check_size(source: object, files: int, size: int) -> None:
    if files > MAX_FILES:
        raise HostError(Code.TOO_LARGE, f"{source} has more than the limit of {MAX_FILES:,} files.")
    if size > MAX_EXPANDED_BYTES:
        message = f"{source} expands past the limit of {MAX_EXPANDED_BYTES // MIB:,} MiB."
        raise HostError(Code.TOO_LARGE, message)


def check_archive_size(source: object, size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        message = f"{source} is larger than the limit of {MAX_ARCHIVE_BYTES // MIB} MiB."
        raise HostError(Code.TOO_LARGE, message)


def extract(archive: Path, destination: Path, source: object) -> dict[str, Path]:
    """Extracts every file, and returns where each is by its name. Errors call it `source`."""
    check_archive_size(source, archive.stat().st_size)
    try:
        with zipfile.ZipFile(archive, metadata_encoding="utf-8") as zipped:
            members = _files_of(zipped, source)
            for name, member in members.items():
                _extract_file(zipped, member, destination / name)
    except UnicodeDecodeError as error:
        reason = "its file names are not UTF-8. Unzip it, and install the folder"
        raise refusal(source, reason) from error
    except NotImplementedError as error:
        raise refusal(source, f"it must be zipped with plain deflate ({error})") from error
    except _DAMAGE as error:
        reason = f"it is not a ZIP archive, or it is truncated or damaged ({error})"
        raise refusal(source, reason, "not_an_archive") from error
    return {name: destination / name for name in members}


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def payload_hash(files: Mapping[str, Path]) -> str:
    """N.E.K.O's digest of the files under `payload/`, given all files by archive name."""
    digest = hashlib.sha256()
    for name in sorted(files):
        if name.startswith("payload/"):
            digest.update(name.removeprefix("payload/").encode() + b"\0")
            with files[name].open("rb") as file:
                while chunk := file.read(MIB):
                    digest.update(chunk)
            digest.update(b"\0")
    return digest.hexdigest()


def _files_of(zipped: zipfile.ZipFile, source: object) -> dict[str, zipfile.ZipInfo]:
    members = zipped.infolist()
    # Windows PowerShell writes backslashes. A package, which a tool has built, never has them.
    separator = "/" if PACKAGE_MANIFEST in zipped.namelist() else "\\"
    files = []
    for member in members:
        name = unicodedata.normalize("NFC", member.orig_filename).replace(separator, "/")
        name = name.removeprefix("./")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise refusal(source, f"{name!r} is a link or a device. Zip the file itself")
        if member.flag_bits & 1:
            raise refusal(source, "it is encrypted. Zip it without a password")
        if name.endswith("/"):
            check_names(source, [name[:-1]])
        elif name:
            files.append((name, member))
    # zipfile never yields more than the size that a member declares.
    check_size(source, len(files), sum(member.file_size for _, member in files))
    check_names(source, (name for name, _ in files))
    return dict(files)


def _extract_file(zipped: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipped.open(member) as packed, target.open("xb") as file:
        shutil.copyfileobj(packed, file)
    if member.external_attr >> 16 & stat.S_IXUSR:
        target.chmod(0o755)


def _fault_of(name: str) -> str | None:
    parts = name.split("/")
    if {"", ".", ".."} & set(parts) or re.match(r"[A-Za-z]:", name):
        return "is not a plain relative path, so it could escape its folder"
    if len(parts) > MAX_DEPTH:
        return f"is nested deeper than the limit of {MAX_DEPTH} folders"
    if found := _NOT_ON_WINDOWS.search(name):
        return f"holds the character {found[0]!r}"
    if re.search(r"[\ud800-\udfff]", name):
        return "is not UTF-8"
    for part in parts:
        if len(part.encode()) > 255:
            return "has a part longer than 255 bytes"
        if part[-1] in ". " or _DEVICE.fullmatch(part):
            return "cannot exist on Windows"
    return None
