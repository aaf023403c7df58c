"""Import: annotated files into the `propositions` table."""

from __future__ import annotations

from collections.abc import Iterator

from xsrl_core.corpus import formats, schemas
from xsrl_core.errors import InputError
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures, Files

VERSION = 2


def run(attempt: Attempt, language: str, files: Files) -> Figures:
    def rows(path: str) -> Iterator[tables.Row]:
        for sentence in formats.sentences([path]):
            sentence.language = language
            yield schemas.codec().dump_python(sentence)

    sentences = tables.from_each(attempt.spark.session, files, rows, schemas.PROPOSITIONS).persist()
    annotated = sentences.where("size(unknown_predicates) < size(tokens)")
    tables.write(annotated, attempt.path("train"))
    total = sentences.count()
    kept, predicates = annotated.selectExpr("count(*)", "sum(size(predicates))").collect()[0]
    sentences.unpersist()
    if not predicates:
        raise InputError(f"{files[0]}: no predicates. Give a file with PropBank roles.")
    return {"rows": kept, "dropped": {"unannotated": total - kept}, "predicates": predicates}
