"""Label: predicates and roles for the English side, made once and kept in the label store."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from xsrl_core import manifest, storage
from xsrl_core.corpus import schemas
from xsrl_core.corpus.records import Sentence
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures, Files
from xsrl_jobs.stages.train import model_folder

if TYPE_CHECKING:
    from xsrl_core.models.cmodel import CModel

VERSION = 1

SENTENCES_PER_TASK = 2000
_LABELS = pa.schema({"english_id": pa.string(), "predicates": pa.list_(schemas.PREDICATE)})


def run(
    attempt: Attempt, pairs: Output, model: Output | Files | None, labelled: Output | None
) -> Figures:
    session = attempt.spark.session
    english = tables.read(session, pairs.table("pairs")).select("english_id", "english").distinct()
    if labelled:
        imported = tables.read(session, labelled.table("train"))
        known, made = imported.withColumn("english_id", tables.content_id("tokens")), 0
    else:
        assert model is not None
        known, made = _fill_store(attempt, english, model_folder(model))

    # Two runs may have stored one sentence at the same time.
    labels = (
        known.join(english, "english_id", "left_semi")
        .groupBy("english_id")
        .agg(F.min("predicates").alias("predicates"))
        .persist()
    )
    rows = labels.count()
    if not rows:
        raise InputError("english.labelled holds none of the parallel text's English sentences.")
    tables.write(labels, attempt.path("labels"))
    labels.unpersist()
    return {"rows": rows, "newly_labelled": made}


def _fill_store(attempt: Attempt, english: DataFrame, folder: str) -> tuple[DataFrame, int]:
    """All that the store has from this model, after adding the sentences that it lacked."""
    # The description names the weights by their hash, so it stands for the whole model.
    digest = hashlib.sha256(storage.read_bytes(storage.join(folder, "model.json"))).hexdigest()
    home = storage.join(attempt.store, "labels", f"v{VERSION}-{digest[:16]}")
    session = attempt.spark.session
    files = [file for part in manifest.finished(home) for file in part.table("labels")]
    missing = (
        english.join(tables.read(session, files), "english_id", "left_anti") if files else english
    )

    def label_bucket(_: int, bucket: pa.Table) -> pa.Table:
        from xsrl_core.models.labeller import label

        sentences = [Sentence(tokens) for tokens in bucket["english"].to_pylist()]
        labelled = schemas.to_batch(label(_load(folder, digest), sentences))
        return pa.table([bucket["english_id"], labelled["predicates"]], schema=_LABELS)

    if count := missing.count():
        addition, buckets = manifest.new_attempt(home), tables.parts(count, SENTENCES_PER_TASK)
        labels = tables.map_buckets(
            missing, F.xxhash64("english_id"), buckets, label_bucket, _LABELS
        )
        tables.write(labels, storage.join(addition, "labels"))
        files += Output.seal(addition, {"rows": count}).table("labels")
    return tables.read(session, files), count


@lru_cache(maxsize=1)
def _load(folder: str, digest: str) -> CModel:
    """Once for each Python worker; `digest` tells apart the models that one folder has held."""
    from xsrl_core.models.folder import load

    return load(folder)[0]
