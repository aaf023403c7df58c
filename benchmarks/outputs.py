"""What a run made, in a form that two runs can be compared by, and what it logs on the way."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow.parquet as pq

_OF_THE_ATTEMPT = "job.json", "training.json"  # paths and timings


def contents(run: Path) -> dict[str, str]:
    """A hash of each table's rows, in any order, and of every other file: weights too."""
    found = {}
    for stage, figures in json.loads((run / "summary.json").read_text())["stages"].items():
        folder, parts = run / figures["folder"], defaultdict(list)
        for name in json.loads((folder / "manifest.json").read_text())["files"]:
            if name.endswith(".parquet"):
                with (folder / name).open("rb") as file:
                    rows = pq.read_table(file).to_pylist()
                parts[f"{stage}/{name.rpartition('/')[0]}"] += map(repr, rows)
            elif name not in _OF_THE_ATTEMPT:
                parts[f"{stage}/{name}"].append(repr((folder / name).read_bytes()))
        found |= {n: hashlib.sha256(repr(sorted(p)).encode()).hexdigest() for n, p in parts.items()}
    return found


def differences(first: Path, second: Path) -> list[str]:
    return sorted({name for name, _ in contents(first).items() ^ contents(second).items()})


def records(lines: Iterable[str]) -> Iterator[dict]:
    """xsrl's own lines of a log."""
    return (json.loads(line) for line in lines if line.startswith('{"time"'))
