"""Build Horovod's last release against the installed PyTorch, once, and cache the wheel."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

import platformdirs

from xsrl_core import storage
from xsrl_core.errors import InputError

VERSION = "0.28.1"
SHA256 = "92a43f5a94c43907a56805bad15f19700c62ffc83b7ca483f9e104e229f67ef0"

# The release asks for C++11 and C++14; today's PyTorch headers need newer standards.
PATCHES = (
    ("CMakeLists.txt", "CMAKE_CXX_STANDARD 14", "CMAKE_CXX_STANDARD 17"),
    ("horovod/torch/CMakeLists.txt", "CMAKE_CXX_STANDARD 14", "CMAKE_CXX_STANDARD 20"),
    ("third_party/gloo/CMakeLists.txt", "-std=c++11", "-std=c++17"),
    ("horovod/common/ops/cuda/CMakeLists.txt", "CUDA_STANDARD 11", "CUDA_STANDARD 17"),
    # An unused template assigns to it, which GCC 14 and later notice.
    (
        "third_party/flatbuffers/include/flatbuffers/stl_emulation.h",
        "const size_type count_;",
        "size_type count_;",
    ),
    ("setup.py", "'RelWithDebInfo'", "'Release'"),  # its debugging symbols would be most of it
)
BUILD_SETTINGS = {
    "HOROVOD_WITH_PYTORCH": "1",
    "HOROVOD_WITH_GLOO": "1",
    "HOROVOD_WITHOUT_MPI": "1",
    "HOROVOD_WITHOUT_TENSORFLOW": "1",
    "HOROVOD_WITHOUT_MXNET": "1",
    # Newer libstdc++ no longer includes these headers on Gloo's and Horovod's behalf.
    "CXXFLAGS": "-include cstdint -include stdexcept -include string",
    # CMake 4 refuses the old versions that Gloo and FlatBuffers ask for.
    "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
}


def install() -> Path:
    """Install the wheel that fits this Python and PyTorch, building it if the cache has none."""
    abi = f"{sysconfig.get_config_var('SOABI')}-torch{metadata.version('torch')}"
    cuda = _cuda_toolkit()
    cache = platformdirs.user_cache_path("xsrl") / "horovod" / (f"{abi}-nccl" if cuda else abi)
    wheel = next(cache.glob("horovod-*.whl"), None) or _build(cache, cuda)
    _pip("install", "--no-deps", "--force-reinstall", str(wheel))
    return wheel


def _cuda_toolkit() -> str | None:
    """Its folder, if there is one and PyTorch was built for CUDA. Horovod decides the same way."""
    import torch
    from torch.utils.cpp_extension import CUDA_HOME

    return CUDA_HOME if torch.version.cuda else None


def _nccl_settings(cuda: str, scratch: Path) -> dict[str, str]:
    """Link to the NCCL that came with PyTorch, if any did: a process can load only one."""
    settings = {
        "HOROVOD_CUDA_HOME": cuda,
        "HOROVOD_GPU_OPERATIONS": "NCCL",
        "HOROVOD_NCCL_LINK": "SHARED",
    }
    for library in Path(sysconfig.get_path("platlib")).glob("nvidia/*/lib/libnccl.so.2"):
        (scratch / "libnccl.so").symlink_to(library)  # the name that CMake looks for
        headers = library.parents[1] / "include"
        return settings | {"HOROVOD_NCCL_LIB": str(scratch), "HOROVOD_NCCL_INCLUDE": str(headers)}
    return settings


def _build(cache: Path, cuda: str | None) -> Path:
    if not shutil.which(os.environ.get("CXX", "c++")):
        raise InputError(
            "Horovod needs a C++ compiler. Install one: `sudo apt-get install g++` "
            "(macOS: `xcode-select --install`)."
        )
    print(f"Building Horovod {VERSION}, once; this takes about five minutes.", file=sys.stderr)
    # Not in the cache: Horovod's build reads its own path as a regular expression, and "+cpu"
    # in it would send the library astray.
    with tempfile.TemporaryDirectory() as scratch:
        source = _fetch_source(Path(scratch))
        for name, old, new in PATCHES:
            file = source / name
            file.write_text(file.read_text().replace(old, new))
        gpu = _nccl_settings(cuda, Path(scratch)) if cuda else {}
        _pip("wheel", "--no-deps", "--no-build-isolation", "-w", scratch, str(source), **gpu)
        built = next(Path(scratch).glob("horovod-*.whl"))
        check_wheel(built)
        storage.copy(str(built), str(cache / built.name))
        return cache / built.name


def check_wheel(wheel: Path) -> None:
    """The build can succeed and still misplace its library; such a wheel must not be cached."""
    with zipfile.ZipFile(wheel) as archive:
        if not any(name.startswith("horovod/torch/mpi_lib") for name in archive.namelist()):
            raise InputError(
                "Horovod was built without its PyTorch library. Set TMPDIR to a folder whose "
                "path holds only letters and digits, and try again."
            )


def _fetch_source(folder: Path) -> Path:
    """Let pip fetch the archive, so that the user's index applies and the checksum is enforced."""
    requirement = folder / "requirement.txt"
    requirement.write_text(f"horovod=={VERSION} --hash=sha256:{SHA256}\n")
    _pip("download", "--no-deps", "--no-build-isolation", "-r", str(requirement), "-d", str(folder))
    with tarfile.open(folder / f"horovod-{VERSION}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / f"horovod-{VERSION}"


def _pip(*arguments: str, **variables: str) -> None:
    # For the environment's own CMake, whether or not the environment is active.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    jobs = {"MAKEFLAGS": f"-j{os.cpu_count()}"}
    result = subprocess.run(
        [sys.executable, "-m", "pip", *arguments],
        env=jobs | variables | os.environ | BUILD_SETTINGS | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode:
        # The cause comes before setuptools' own long trace.
        output = result.stdout.rpartition("Traceback (most recent")[0] or result.stdout
        hint = "\nCheck that CUDA_HOME names the CUDA toolkit." if variables else ""
        raise InputError(f"`pip {arguments[0]}` failed for Horovod:\n{output[-4000:]}{hint}")
