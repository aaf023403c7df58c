"""The few ways in which stages read, transform and write tables."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from xsrl_core.batching import batches

T = TypeVar("T")
Row = dict[str, Any]

ROWS_PER_BATCH = 1000
TALLY = pa.map_(pa.string(), pa.int32())


def _url(path: str) -> str:
    # A bare path would mean the cluster's default file system to Spark, and a local one to us.
    return path if "://" in path else f"file://{path}"


def literal(path: str) -> str:
    """A path that Spark will not take for a glob."""
    return re.sub(r"([\[\]{}*?\\])", r"\\\1", _url(path))


def read(session: SparkSession, files: Sequence[str]) -> DataFrame:
    return session.read.parquet(*map(literal, files))


def write(frame: DataFrame, folder: str) -> None:
    frame.write.parquet(_url(folder))


def content_id(*token_columns: str) -> Column:
    """A hash of sentences' tokens, by which they are joined, stored and sampled."""
    return F.md5(F.concat_ws("\n", *(F.concat_ws("\t", column) for column in token_columns)))


def in_sample(share: float, purpose: str, *columns: str) -> Column:
    """Chooses by content, so that a sample stays put as its input grows."""
    return F.pmod(F.xxhash64(F.lit(purpose), *columns), F.lit(2**32)) < share * 2**32


def about(frame: DataFrame, wanted: int | None, rows: int, *columns: str) -> DataFrame:
    """About `wanted` of a frame's `rows`, or all. A smaller choice is part of a larger one."""
    return frame if wanted is None else frame.where(in_sample(wanted / rows, "about", *columns))


def count_by(frame: DataFrame, column: str) -> dict[Any, int]:
    return dict(sorted(frame.groupBy(column).count().collect(), key=lambda row: str(row[0])))


def sum_by_key(frame: DataFrame, column: str) -> dict[str, int]:
    """The totals of a column of tallies."""
    return dict(sorted(frame.select(F.explode(column)).groupBy("key").sum("value").collect()))


def first(frame: DataFrame, rows: int, among: Sequence[str], *order: Column | str) -> DataFrame:
    """The first rows of each group. Spark cuts before it shuffles, so a huge group is no burden."""
    place = F.row_number().over(Window.partitionBy(*among).orderBy(*order))
    return frame.withColumn("_place", place).where(F.col("_place") <= rows).drop("_place")


def map_batches(
    frame: DataFrame,
    function: Callable[[Iterator[pa.RecordBatch]], Iterable[pa.RecordBatch]],
    schema: pa.Schema,
) -> DataFrame:
    return frame.mapInArrow(lambda stream: iter(function(stream)), from_arrow_schema(schema))


def map_rows(
    frame: DataFrame,
    function: Callable[[Iterator[Row]], Iterable[Row]],
    schema: pa.Schema,
    rows_per_batch: int = ROWS_PER_BATCH,
) -> DataFrame:
    """Stream each partition through a function of plain Python rows, an Arrow batch at a time."""

    def through(stream: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        # As Python objects, rows are many times their size in Arrow, so few are held at a time.
        size = rows_per_batch
        slices = (b.slice(start, size) for b in stream for start in range(0, len(b), size))
        rows = function(row for some in slices for row in some.to_pylist())
        return (pa.RecordBatch.from_pylist(some, schema) for some in batches(rows, size))

    return map_batches(frame, through, schema)


def from_each(
    session: SparkSession,
    items: Sequence[T],
    rows: Callable[[T], Iterable[Row]],
    schema: pa.Schema,
    rows_per_batch: int = ROWS_PER_BATCH,
) -> DataFrame:
    """A task for each item. Files are read this way so that errors can name their line."""
    numbers = session.range(len(items), numPartitions=len(items))
    return map_rows(
        numbers, lambda ids: (r for i in ids for r in rows(items[i["id"]])), schema, rows_per_batch
    )


def map_buckets(
    frame: DataFrame,
    order: Column,
    buckets: int,
    function: Callable[[int, pa.Table], pa.Table],
    schema: pa.Schema,
) -> DataFrame:
    """Call a function on each numbered bucket of rows.

    The integer `order` alone decides a row's bucket and its place there, so partitioning does not.
    """

    def on_bucket(key: tuple[pa.Scalar, ...], table: pa.Table) -> pa.Table:
        return function(key[0].as_py(), table.sort_by("_order").drop_columns(["_order", "_bucket"]))

    return (
        frame.withColumns({"_order": order, "_bucket": F.pmod(order, F.lit(buckets))})
        .repartitionByRange(buckets, "_bucket")  # by hash, some tasks would get five and some none
        .groupBy("_bucket")
        .applyInArrow(on_bucket, from_arrow_schema(schema))
    )


def parts(rows: int, rows_per_part: int) -> int:
    return max(math.ceil(rows / rows_per_part), 1)
