"""Request: the target sentences of pairs or of a bank, a line each, for a parser of the user's."""

from __future__ import annotations

from xsrl_core import storage
from xsrl_core.manifest import Output
from xsrl_jobs import bank, tables
from xsrl_jobs.stage import Attempt, Figures

VERSION = 1


def run(attempt: Attempt, sentences: Output) -> Figures:
    files = [file for table in ("pairs", *bank.PARTS) for file in sentences.table(table)]
    text = "coalesce(text, array_join(tokens, ' ')) as text"
    texts = tables.read(attempt.spark.session, files).selectExpr(text).distinct()
    rows = 0
    with storage.writing(attempt.path("text", "sentences.txt")) as file:
        for row in texts.orderBy("text").toLocalIterator():
            file.write(f"{' '.join(row.text.split())}\n".encode())
            rows += 1
    return {"rows": rows}
