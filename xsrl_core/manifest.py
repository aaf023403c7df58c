"""Outputs: folders that count only once their manifest, written last, says what they hold."""

from __future__ import annotations

import time
import uuid
from dataclasses import dataclass
from typing import Any

from xsrl_core import storage
from xsrl_core.errors import InputError

FORMAT = 1
MANIFEST = "manifest.json"
POINTER = "current.json"


@dataclass(frozen=True)
class Output:
    """A finished folder: its files with their sizes, and the figures of the work that made it."""

    folder: str
    files: dict[str, int]
    figures: dict[str, Any]

    @classmethod
    def seal(cls, folder: str, figures: dict[str, Any], **notes: Any) -> Output:
        output = cls(folder, storage.sizes(folder), figures)
        output._write_manifest(**notes)
        return output

    @classmethod
    def open(cls, folder: str) -> Output | None:
        path = storage.join(folder, MANIFEST)
        if not storage.exists(path):
            return None
        manifest = storage.read_json(path)
        storage.check_format(path, manifest.get("format"), FORMAT)
        return cls(folder, manifest["files"], manifest["figures"])

    def is_whole(self) -> bool:
        return self.files.items() <= storage.sizes(self.folder).items()

    def path(self, name: str) -> str:
        return storage.join(self.folder, name)

    def table(self, name: str) -> list[str]:
        """The files of one table, in order."""
        return [self.path(file) for file in self.files if file.startswith(f"{name}/")]

    def publish(self, part: str, destination: str) -> None:
        """Copy the subfolder `part` to a fixed place, in exchange for the copy that is there."""
        files = {
            name.removeprefix(f"{part}/"): size
            for name, size in self.files.items()
            if name.startswith(f"{part}/")
        }
        origin = "/".join(self.folder.split("/")[-3:])  # stays true if the run folder moves
        new, old = Output(destination, files, {"origin": origin}), Output.open(destination)
        if new == old and new.is_whole():
            return
        ours = old.files if old else {}
        for name in files.keys() - ours.keys():
            if storage.exists(new.path(name)):
                raise InputError(f"{new.path(name)}: xsrl did not write this. Move it away.")
        # Claim the names first, so that a copy that is cut off does not leave strangers behind.
        Output(destination, ours | files, {"origin": None})._write_manifest()
        # JSON names the other files, so it goes last: a reader never meets a dangling name.
        for name in sorted(files, key=lambda name: name.endswith(".json")):
            storage.copy(self.path(f"{part}/{name}"), new.path(name))
        for name in ours.keys() - files.keys():
            storage.remove(new.path(name))
        new._write_manifest()

    def _write_manifest(self, **notes: Any) -> None:
        manifest = {"format": FORMAT, "figures": self.figures, **notes, "files": self.files}
        storage.write_json(self.path(MANIFEST), manifest)


def new_attempt(home: str) -> str:
    """A folder below `home` that no other process will write to."""
    return storage.join(home, f"{time.strftime('%Y%m%dT%H%M%S')}-{uuid.uuid4().hex[:8]}")


def make_current(home: str, output: Output) -> None:
    storage.write_json(storage.join(home, POINTER), {"attempt": output.folder.rsplit("/", 1)[1]})


def current(home: str) -> Output | None:
    """The attempt that `home` points to, unless there is none or it has been damaged since."""
    pointer = storage.join(home, POINTER)
    if not storage.exists(pointer):
        return None
    output = Output.open(storage.join(home, storage.read_json(pointer)["attempt"]))
    return output if output and output.is_whole() else None


def finished(home: str) -> list[Output]:
    """Every whole attempt below `home`, oldest first."""
    folders = [name.split("/")[0] for name in storage.sizes(home) if name.endswith(f"/{MANIFEST}")]
    outputs = (Output.open(storage.join(home, folder)) for folder in folders)
    return [output for output in outputs if output and output.is_whole()]
