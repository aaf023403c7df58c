"""All file access. Every path may be a URL, and no reader ever sees half of a file."""

from __future__ import annotations

import glob
import json
import lzma
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import fsspec
import fsspec.compression
import fsspec.utils
import indexed_bzip2
from fsspec.implementations.local import LocalFileSystem

from xsrl_core.errors import InputError, at_line, truncated

MAX_LINE_BYTES = 16 << 20


def absolute(path: str, base: str = ".") -> str:
    """A URL as it is; any other path made absolute against the folder `base`."""
    if "://" in path:
        return path
    if "://" in base and not os.path.isabs(path):
        return join(base, path)
    return os.path.abspath(os.path.join(base, os.path.expanduser(path)))


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def locate(path: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of a path or URL, and the path within it."""
    try:
        return fsspec.core.url_to_fs(path)
    except (ValueError, ImportError) as error:
        raise InputError(f"{path}: {error}") from None


def exists(path: str) -> bool:
    fs, inner = locate(path)
    return bool(fs.exists(inner))


def is_folder(path: str) -> bool:
    fs, inner = locate(path)
    return bool(fs.isdir(inner))


def is_stream(path: str) -> bool:
    """Whether a path is a pipe or a device."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def matching(pattern: str) -> list[str]:
    """The files that a glob names, in sorted order."""
    fs, inner = locate(pattern)
    matches = [inner] if fs.isfile(inner) else sorted(filter(fs.isfile, fs.glob(inner)))
    return matches if isinstance(fs, LocalFileSystem) else list(map(fs.unstrip_protocol, matches))


def expand(patterns: Sequence[str]) -> list[str]:
    """The files that globs name, each glob's in sorted order. A glob must match something."""
    files: list[str] = []
    for pattern in patterns:
        if not (matches := matching(pattern)):
            cause = "matches no file" if glob.has_magic(pattern) else "no such file"
            raise InputError(f"{pattern}: {cause}. Check the path.")
        files += matches
    return files


def stamp(path: str) -> tuple[str, int, str]:
    """What tells a changed file without reading it: its name, size, and ETag or time."""
    fs, inner = locate(path)
    info = fs.info(inner)
    return path, info["size"], str(info.get("ETag") or info.get("etag") or fs.modified(inner))


def sizes(folder: str) -> dict[str, int]:
    """Every file below a folder, by relative name, less Hadoop's markers and checksums."""
    fs, inner = locate(folder)
    fs.invalidate_cache(inner)
    return {
        os.path.relpath(path, inner): info["size"]
        for path, info in sorted(fs.find(inner, detail=True).items())
        if not os.path.basename(path).startswith((".", "_"))
    }


def remove(path: str) -> None:
    fs, inner = locate(path)
    if fs.exists(inner):
        fs.rm_file(inner)


def uncompressed_name(path: str) -> str:
    return os.path.splitext(path)[0] if fsspec.utils.infer_compression(path) else path


@contextmanager
def _through_codec(file: IO[bytes], path: str, mode: str) -> Iterator[IO[bytes]]:
    codec = fsspec.utils.infer_compression(path)
    if (codec, mode) != ("bz2", "r"):
        with fsspec.compression.compr[codec](file, mode=mode) as stream:
            yield stream
        return
    try:  # several times as fast as Python's own, which would be half of the work on a dump
        with indexed_bzip2.open(file, parallelization=1) as stream:
            yield stream
    except (RuntimeError, ValueError) as error:
        raise OSError(f"truncated or damaged: {error}") from None


@contextmanager
def reading(path: str) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it as its name says."""
    fs, inner = locate(path)
    try:
        with fs.open(inner, "rb") as raw, _through_codec(raw, path, "r") as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except EOFError:
        raise truncated(path) from None
    except (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: cannot be read ({error}). Check that it is a whole file of the kind "
            "that its name says."
        ) from None


@contextmanager
def writing(path: str) -> Iterator[IO[bytes]]:
    """Write a file, compressed as its name says. It appears whole on success, or not at all."""
    if is_stream(path):
        with open(path, "wb") as stream:
            yield stream
        return
    if is_folder(path):
        raise InputError(f"{path}: a folder. Give a file's name.")
    fs, inner = locate(path)
    if isinstance(fs, LocalFileSystem):
        inner = os.path.realpath(inner)
    folder = os.path.dirname(inner)
    fs.makedirs(folder, exist_ok=True)
    draft = f"{folder}/.{uuid.uuid4().hex}.draft"
    try:
        with fs.open(draft, "wb") as raw, _through_codec(raw, path, "w") as file:
            yield file
        fs.mv(draft, inner)
    finally:
        if fs.exists(draft):
            fs.rm_file(draft)


def read_bytes(path: str) -> bytes:
    with reading(path) as file:
        return file.read()


def write_bytes(path: str, data: bytes) -> None:
    with writing(path) as file:
        file.write(data)


def read_json(path: str) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}). Restore the file.") from None


def write_json(path: str, value: Any) -> None:
    write_bytes(path, (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode())


def copy(source: str, destination: str) -> None:
    with reading(source) as original, writing(destination) as duplicate:
        shutil.copyfileobj(original, duplicate)


def share(source: str, destination: str) -> None:
    """A second name for a large file of ours, which on a local disk takes no more room."""
    (fs, original), (_, twin) = locate(source), locate(destination)
    fs.makedirs(os.path.dirname(twin), exist_ok=True)
    try:
        fs.link(original, twin)
    except (AttributeError, OSError):  # a file system with no hard links
        copy(source, destination)


def lines(path: str) -> Iterator[str]:
    """The lines of a UTF-8 file. Only a line feed ends one, so two files stay in step."""
    with reading(path) as file:
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if len(raw) == MAX_LINE_BYTES:
                raise at_line(path, number, "longer than 16 MB. Put one record on each line.")
            try:
                line = raw.decode()
                if "\0" in line[:2]:
                    raise UnicodeError
            except UnicodeError:
                raise at_line(path, number, "not UTF-8 text. Save the file as UTF-8.") from None
            yield line.removeprefix("\ufeff").rstrip("\r\n")


def check_format(path: str, found: Any, supported: int) -> None:
    """Refuse what a later release stored, rather than misread it."""
    if found != supported:
        raise InputError(
            f"{path}: format version {found}, but this xsrl reads version {supported}. "
            "Upgrade xsrl."
        )
