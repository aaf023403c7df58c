"""One archive of xsrl and its libraries, for machines that have only Python and Spark."""

from __future__ import annotations

import importlib.util
import io
import sys
import tarfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from xsrl_core import storage
from xsrl_core.errors import InputError

PACKAGES = "xsrl_core", "xsrl_jobs", "xsrl_train"
# Spark brings its own, which must match the cluster. The rest only build and check xsrl.
LEFT_OUT = {"pyspark", "py4j", "cmake", "mypy", "pip", "ruff"}
# Thousands of files, which each executor would have to unpack.
_NOT_RUN = {".a", ".cuh", ".h", ".hpp", ".pyc", ".pyi"}
# Compiled libraries fit one minor version of Python, so the executor must have that one.
LAUNCHER = """#!/bin/sh
PYTHONPATH="$(cd "$(dirname "$0")" && pwd)/site${{PYTHONPATH:+:$PYTHONPATH}}"
export PYTHONPATH
exec "${{XSRL_PYTHON:-python{0}.{1}}}" "$@"
"""


def write(path: str) -> None:
    if not path.endswith(".tar.gz"):  # from any other kind, Spark unpacks nothing as executable
        raise InputError(f"{path}: Spark unpacks it by its name. End that in .tar.gz.")
    with (
        storage.writing(path) as file,
        tarfile.open(fileobj=file, mode="w|", bufsize=1 << 20, dereference=True) as archive,
    ):
        script = LAUNCHER.format(*sys.version_info).encode()
        launcher = tarfile.TarInfo("python")
        launcher.size, launcher.mode = len(script), 0o755
        archive.addfile(launcher, io.BytesIO(script))
        for name, source in dict(_files()).items():
            if name.suffix not in _NOT_RUN and "tests" not in name.parts:
                archive.add(source, f"site/{name}")


def _files() -> Iterator[tuple[Path, Path]]:
    """Each file's name below `site`, and where it is."""
    for distribution in reversed(list(metadata.distributions())):  # the first on the path wins
        if distribution.name.lower() not in LEFT_OUT:
            for name in distribution.files or ():
                if ".." not in name.parts and (source := Path(name.locate())).is_file():
                    yield Path(name), source
    for package in PACKAGES:  # an editable install lists none of these
        spec = importlib.util.find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        files = (file for file in folder.rglob("*") if file.is_file())
        yield from ((package / file.relative_to(folder), file) for file in files)
