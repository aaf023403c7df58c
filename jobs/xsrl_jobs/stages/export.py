"""Export: the `propositions` table as a proposition bank, in CoNLL-U Plus and in Parquet."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from xsrl_core import storage
from xsrl_core.corpus import formats
from xsrl_core.manifest import Output
from xsrl_jobs import bank, tables
from xsrl_jobs.stage import Attempt, Figures

VERSION = 1


def run(attempt: Attempt, propositions: Output) -> Figures:
    files = [
        (source, attempt.path("propbank", f"{part}-{number:05}.{format}"), format)
        for part in bank.PARTS
        for number, source in enumerate(propositions.table(part))
        for format in ("conllup", "parquet")
    ]
    schema = pa.schema({"file": pa.string()})
    written = tables.from_each(attempt.spark.session, files, _convert, schema).collect()
    return {"rows": propositions.figures["rows"], "files": len(written)}


def _convert(task: tuple[str, str, str]) -> Iterator[tables.Row]:
    source, destination, format = task
    with storage.writing(destination) as file:
        formats.write(formats.read(source), file, formats.named(format))
    yield {"file": destination}
