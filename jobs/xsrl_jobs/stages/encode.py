"""Encode: vocabularies, and training rows in which each row group is one step's batch."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from xsrl_core import storage
from xsrl_core.corpus import formats, schemas
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_core.models import examples
from xsrl_core.models.vocabulary import Vocabulary, count_entries
from xsrl_core.settings import MAX_TOKENS, Encode
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures, Files

VERSION = 1

VOCABULARY = "vocabulary.json"
# Petastorm reads a file's footer again for each row group, so files stay small.
STEPS_PER_FILE = 200
_COUNTS = pa.schema({"kind": pa.string(), "entry": pa.string(), "count": pa.int64()})
_WRITTEN = pa.schema({"steps": pa.int64()})


def run(
    attempt: Attempt, propositions: Output, roles_of: Files, settings: Encode, seed: int
) -> Figures:
    """With files in `roles_of`, the model learns only the role labels that they use."""
    everything = tables.read(attempt.spark.session, propositions.table("train"))
    sentences = everything.where(F.size("tokens") <= MAX_TOKENS).select(
        "tokens", "predicates", "unknown_roles", "unknown_predicates"
    )
    allowed = set(count_entries(formats.sentences(roles_of))["roles"]) if roles_of else None
    vocabulary = _vocabulary(sentences, allowed, settings)
    if not vocabulary.roles or not vocabulary.rolesets:
        raise InputError(
            "the training data holds no roles or no rolesets, so nothing can be learnt."
        )
    storage.write_json(attempt.path(VOCABULARY), vocabulary.model_dump(exclude={"vector_words"}))
    folder = attempt.path("rows")

    def write_bucket(number: int, bucket: pa.Table) -> pa.Table:
        rows = [
            examples.Example.encode(s, vocabulary, settings) for s in schemas.from_batch(bucket)
        ]
        steps = list(examples.steps(rows, settings.batch_predicates))
        with (
            storage.writing(storage.join(folder, f"part-{number:05}.parquet")) as file,
            pq.ParquetWriter(file, examples.SCHEMA, write_statistics=False) as writer,
        ):
            for step in steps:
                writer.write_batch(step)
        return pa.table([[len(steps)]], schema=_WRITTEN)

    rows, work = sentences.selectExpr("count(*)", "sum(greatest(size(predicates), 1))").collect()[0]
    shuffle = F.xxhash64(F.lit(seed), *sentences.columns)
    files = tables.parts(work, STEPS_PER_FILE * settings.batch_predicates)
    written = tables.map_buckets(sentences, shuffle, files, write_bucket, _WRITTEN).collect()
    return {
        "rows": rows,
        "dropped": {"too_long": everything.count() - rows},
        "steps": sum(row.steps for row in written),
        "roles_limited_to": sorted(vocabulary.roles) if roles_of else None,
    }


def _vocabulary(sentences: DataFrame, roles: set[str] | None, settings: Encode) -> Vocabulary:
    def count(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for kind, counts in count_entries(schemas.from_batch(batch)).items():
                columns = [[kind] * len(counts), list(counts), list(counts.values())]
                yield pa.record_batch(columns, schema=_COUNTS)

    counts = tables.map_batches(sentences, count, _COUNTS)
    totals = counts.groupBy("kind", "entry").agg(F.sum("count").alias("count")).persist()

    def commonest(kind: str, min_count: int) -> list[str]:
        frequent = totals.where((F.col("kind") == kind) & (F.col("count") >= min_count))
        ranked = frequent.orderBy(F.desc("count"), "entry")
        limit = settings.max_words if kind == "words" else 100_000
        return [row.entry for row in ranked.limit(limit).collect()]

    vocabulary = Vocabulary(
        words=commonest("words", settings.min_word_count),
        characters=commonest("characters", settings.min_word_count),
        roles=[role for role in commonest("roles", 1) if roles is None or role in roles],
        rolesets=commonest("rolesets", 1),
    )
    totals.unpersist()
    return vocabulary
