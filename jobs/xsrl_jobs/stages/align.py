"""Align: train the aligner across executors, then link every pair in one pass."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from xsrl_core.alignment import aligner, links
from xsrl_core.alignment.bitext import Bitext
from xsrl_core.alignment.counts import SHARDS, Counts
from xsrl_core.corpus import schemas
from xsrl_core.manifest import Output
from xsrl_core.settings import Align
from xsrl_jobs import tables
from xsrl_jobs.spark import Spark
from xsrl_jobs.stage import Attempt, Figures, Files

VERSION = 1

_BLOCKS = pa.schema({"block": pa.binary()})
_SHARDS = pa.schema({"shard": pa.int32(), "counts": pa.binary()})
_ALIGNED = pa.schema(
    {
        "id": pa.string(),
        "english": schemas.WORDS,
        "tokens": schemas.WORDS,
        "text": pa.string(),
        "links": schemas.LINKS,
    }
)


def run(attempt: Attempt, pairs: Output, has_links: bool, saved: Files, settings: Align) -> Figures:
    spark, rows = attempt.spark, pairs.figures["rows"]
    frame = tables.read(spark.session, pairs.table("pairs")).select(_ALIGNED.names)
    if frame.rdd.getNumPartitions() != spark.partitions:
        frame = frame.repartition(spark.partitions)
    figures: Figures = {"rows": rows}
    counts = None
    if not has_links:
        counts = (
            Counts.load(saved[0].rpartition("/")[0])
            if saved
            else _train(spark, frame, rows, settings)
        )
        counts.save(attempt.path("aligner"))
        figures["table_entries"] = len(counts.keys)
    shared = spark.session.sparkContext.broadcast(counts)

    def link(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        model = shared.value and aligner.Aligner(shared.value)
        for batch in batches:
            found = model.align(_bitext(batch)) if model else links.ranked(batch["links"])
            yield batch.set_column(_ALIGNED.get_field_index("links"), "links", found)

    # The paper's density: the share of the translation's tokens that have a one-to-one link.
    density = F.size(F.filter("links", lambda link: link.one_to_one)) / F.size("tokens")
    aligned = tables.map_batches(frame, link, _ALIGNED).withColumn("density", density)
    tables.write(aligned, attempt.path("pairs"))
    shared.destroy()
    return figures


def _bitext(batch: pa.RecordBatch) -> Bitext:
    return Bitext.from_tokens(batch["english"], batch["tokens"])


def _train(spark: Spark, pairs: DataFrame, rows: int, settings: Align) -> Counts:
    """Executors count and add up; the driver only ever holds the capped table."""
    share = settings.training_pairs / rows

    def encode(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield pa.record_batch([[_bitext(batch).sample(share).to_bytes()]], schema=_BLOCKS)

    blocks = tables.map_batches(pairs.select("english", "tokens"), encode, _BLOCKS).persist()

    def add_up(shard: int, table: pa.Table) -> pa.Table:
        total = Counts.sum(map(Counts.from_bytes, table["counts"].to_pylist()))
        capped = total.capped(settings.max_table_entries).to_bytes()
        return pa.table([[shard], [capped]], schema=_SHARDS)

    def count_all(previous: Counts, use_hmm: bool) -> Counts:
        shared = spark.session.sparkContext.broadcast(previous)

        def count(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            model = aligner.Aligner(shared.value)
            bitexts = (Bitext.from_bytes(b.as_py()) for batch in batches for b in batch["block"])
            for counts in Counts.partial_sums(model.count(b, use_hmm) for b in bitexts):
                shards = [shard.to_bytes() for shard in counts.shards()]
                yield pa.record_batch([range(SHARDS), shards], schema=_SHARDS)

        by_shard = tables.map_batches(blocks, count, _SHARDS).repartition(spark.partitions, "shard")
        totals = tables.map_groups(by_shard, "shard", add_up, _SHARDS).collect()
        shared.destroy()
        return Counts.sum(Counts.from_bytes(bytes(row.counts)) for row in totals)

    counts = aligner.train(count_all)
    blocks.unpersist()
    return counts
