"""Merge: the banks of both routes as one."""

from __future__ import annotations

from xsrl_core import storage
from xsrl_core.manifest import Output
from xsrl_jobs.bank import PARTS
from xsrl_jobs.stage import Attempt, Figures

VERSION = 1


def run(attempt: Attempt, banks: list[Output]) -> Figures:
    for part in PARTS:
        for number, file in enumerate(file for bank in banks for file in bank.table(part)):
            storage.share(file, attempt.path(part, f"part-{number:05}.parquet"))
    return {name: sum(bank.figures[name] for bank in banks) for name in ("rows", "predicates")}
