"""Project: English roles onto their translations, split into train and dev."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import functions as F

from xsrl_core.corpus import schemas
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_core.projection.project import Link, project
from xsrl_core.settings import Project
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures

VERSION = 1

SENTENCES_PER_FILE = 100_000
_PROJECTED = pa.schema([*schemas.PROPOSITIONS, ("left_behind", pa.map_(pa.string(), pa.int32()))])


def run(
    attempt: Attempt, language: str, pairs: Output, labels: Output, settings: Project
) -> Figures:
    def project_rows(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
        codec = schemas.codec()
        for row in rows:
            english = codec.validate_python({"tokens": [], "predicates": row["predicates"]})
            links = (Link(k["source"], k["target"], k["confidence"]) for k in row["links"])
            sentence, left = project(english.predicates, row["tokens"], links, settings)
            sentence.language, sentence.text = language, row["text"]
            sentence.id, sentence.source_id = row["id"], row["english_id"]
            yield codec.dump_python(sentence) | {"left_behind": dict(left)}

    session = attempt.spark.session
    joined = (
        tables.read(session, pairs.table("pairs"))
        .join(tables.read(session, labels.table("labels")), "english_id", "inner")
        .withColumn("links", F.filter("links", lambda link: link.one_to_one))
        .drop("english")
    )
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
    left_behind = projected.select(F.explode("left_behind")).groupBy("key").sum("value").collect()
    projected.unpersist()
    return {
        "rows": sizes["train"] + sizes.get("dev", 0),
        "dropped": {
            "english_not_labelled": pairs.figures["rows"] - sum(sizes.values()),
            "no_predicate_aligned": sizes.get("dropped", 0),
        },
        "dev_rows": sizes.get("dev", 0),
        "predicates": predicates,
        "left_behind": dict(sorted(left_behind)),
    }
