"""Project: English roles onto their translations, split into train and dev."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from xsrl_core.corpus import schemas
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_core.projection.project import Link, project
from xsrl_core.projection.reconcile import reconcile
from xsrl_core.settings import Project
from xsrl_jobs import store, tables
from xsrl_jobs.stage import Attempt, Figures

VERSION = 2

SENTENCES_PER_FILE = 100_000
_TALLIES = "left_behind", "reconciled"
_PROJECTED = pa.schema(
    [*schemas.PROPOSITIONS, *((name, pa.map_(pa.string(), pa.int32())) for name in _TALLIES)]
)


def run(
    attempt: Attempt,
    language: str,
    pairs: Output,
    labels: Output,
    readings: Output | None,
    settings: Project,
) -> Figures:
    def project_rows(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
        codec = schemas.codec()
        for row in rows:
            english = codec.validate_python(row["source"])
            links = (Link(k["source"], k["target"], k["confidence"]) for k in row["links"])
            sentence, left = project(english, row["tokens"], links, settings)
            mended = reconcile(sentence, codec.validate_python(row["reading"])) if readings else {}
            sentence.language, sentence.text = language, row["text"]
            sentence.id, sentence.source_id = row["id"], row["english_id"]
            yield codec.dump_python(sentence) | {"left_behind": dict(left), "reconciled": mended}

    session = attempt.spark.session

    def as_records(output: Output, key: str, name: str) -> DataFrame:
        record = F.struct("tokens", *store.LABELS).alias(name)
        labelled = tables.read(session, output.table("labels"))
        return labelled.select(F.col("sentence_id").alias(key), record)

    joined = (
        tables.read(session, pairs.table("pairs"))
        .join(as_records(labels, "english_id", "source"), "english_id", "inner")
        .withColumn("links", F.filter("links", lambda link: link.one_to_one))
        .withColumn("translation_id", tables.content_id("tokens"))
        .drop("english")
    )
    if readings:
        theirs = as_records(readings, "translation_id", "reading")
        joined = joined.join(theirs, "translation_id", "inner")
    lost_all = F.expr(
        "size(predicates) = 0 and map_contains_key(left_behind, 'predicate_unaligned')"
    )
    # By the translation alone, so that one with two English originals cannot be in both parts.
    is_dev = tables.in_sample(settings.dev_share, "dev", "tokens")
    part = F.when(lost_all, "dropped").when(is_dev, "dev").otherwise("train")
    projected = tables.map_rows(joined, project_rows, _PROJECTED).withColumn("part", part).persist()

    sizes = tables.count_by(projected, "part")
    predicates = projected.where("part = 'train'").agg(F.sum(F.size("predicates"))).collect()[0][0]
    if not predicates:
        raise InputError(f"no predicate was projected onto {language}. Give more parallel text.")
    for name in sizes.keys() - {"dropped"}:
        in_order = (
            projected.where(F.col("part") == name)
            .repartitionByRange(tables.parts(sizes[name], SENTENCES_PER_FILE), "id")
            .sortWithinPartitions("id")
            .select(schemas.PROPOSITIONS.names)
        )
        tables.write(in_order, attempt.path(name))
    tallies: Figures = {
        name: dict(sorted(projected.select(F.explode(name)).groupBy("key").sum("value").collect()))
        for name in _TALLIES
    }
    projected.unpersist()
    return {
        "rows": sizes["train"] + sizes.get("dev", 0),
        "dropped": {
            "english_not_labelled": pairs.figures["rows"] - sum(sizes.values()),
            "no_predicate_aligned": sizes.get("dropped", 0),
        },
        "dev_rows": sizes.get("dev", 0),
        "predicates": predicates,
        **tallies,
    }
