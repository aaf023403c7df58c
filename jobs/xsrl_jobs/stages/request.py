"""Request: the paired target sentences, a line each, for a parser of the user's."""

from __future__ import annotations

from xsrl_core import storage
from xsrl_core.manifest import Output
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures

VERSION = 1


def run(attempt: Attempt, pairs: Output) -> Figures:
    texts = tables.read(attempt.spark.session, pairs.table("pairs")).select("text").distinct()
    rows = 0
    with storage.writing(attempt.path("text", "sentences.txt")) as file:
        for row in texts.orderBy("text").toLocalIterator():
            file.write(f"{' '.join(row.text.split())}\n".encode())
            rows += 1
    return {"rows": rows}
