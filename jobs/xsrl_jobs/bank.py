"""Writing the `propositions` table that either route ends in."""

from __future__ import annotations

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from xsrl_core.corpus import schemas
from xsrl_core.errors import InputError
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures

PARTS = "train", "dev", "test"
SENTENCES_PER_FILE = 100_000
_TALLIES = "left_behind", "reconciled"
TALLIED = pa.schema([*schemas.PROPOSITIONS, *((name, tables.TALLY) for name in _TALLIES)])


def write(attempt: Attempt, language: str, rows: DataFrame, part: Column) -> tuple[Figures, int]:
    """`part` is one of `PARTS`, or "dropped". Returns the figures, and how many were dropped."""
    rows = rows.withColumn("part", part).persist()
    totals = rows.groupBy("part").agg(F.count("*"), F.sum(F.size("predicates"))).collect()
    sizes, predicates = ({row.part: row[column] for row in totals} for column in (1, 2))
    if not predicates.get("train"):
        raise InputError(f"no predicate reached {language}'s training data. Give more text.")
    dropped = sizes.pop("dropped", 0)
    for name, size in sizes.items():
        in_order = (
            rows.where(F.col("part") == name)
            .repartitionByRange(tables.parts(size, SENTENCES_PER_FILE), "id")
            .sortWithinPartitions("id")
            .select(schemas.PROPOSITIONS.names)
        )
        tables.write(in_order, attempt.path(name))
    figures = {
        "rows": sum(sizes.values()),
        **{f"{name}_rows": sizes[name] for name in PARTS[1:] if name in sizes},
        "predicates": sum(predicates.values()),
        **{name: tables.sum_by_key(rows, name) for name in _TALLIES},
    }
    rows.unpersist()
    return figures, dropped
