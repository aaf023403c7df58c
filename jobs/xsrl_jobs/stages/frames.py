"""Frames: PropBank's frame files, read once."""

from __future__ import annotations

from xsrl_core import storage
from xsrl_core.manifest import Output
from xsrl_core.senses import frames
from xsrl_jobs.stage import Attempt, Figures, Files

VERSION = 1

_FILE = "frames.json"


def run(attempt: Attempt, files: Files) -> Figures:
    found = {roleset: frame.model_dump() for roleset, frame in frames.read(files).items()}
    storage.write_json(attempt.path(_FILE), found)
    return {"rows": len(found)}


def load(output: Output | None) -> dict[str, frames.Frame]:
    stored = storage.read_json(output.path(_FILE)) if output else {}
    return {roleset: frames.Frame(**frame) for roleset, frame in stored.items()}
