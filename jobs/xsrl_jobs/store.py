"""The label store: what a model made of each sentence, kept so that none is labelled twice."""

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
from xsrl_core.manifest import Output
from xsrl_core.models import description
from xsrl_core.models.description import Profile
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt

if TYPE_CHECKING:
    from xsrl_core.models.labeller import Labeller

VERSION = 2  # raised when the same model would give other labels

SENTENCES_PER_TASK = 500
LABELS = ("predicates", "heads", "relations")
_STORED = pa.schema([("sentence_id", pa.string()), *map(schemas.PROPOSITIONS.field, LABELS)])


def label(
    attempt: Attempt, sentences: DataFrame, folder: str, profile: Profile | None = None
) -> tuple[DataFrame, int]:
    """Distinct `tokens` with their labels by the model in `folder`, and how many were new.

    A `profile` takes the place of the model's own.
    """
    # The description names the weights by their hash, so it stands for the whole model.
    described = storage.read_bytes(storage.join(folder, description.FILE))
    digest = hashlib.sha256(described).hexdigest()
    key = hashlib.sha256(described + (profile.model_dump_json().encode() if profile else b""))
    home = storage.join(attempt.store, "labels", f"v{VERSION}-{key.hexdigest()[:16]}")
    session, wanted = attempt.spark.session, _with_ids(sentences)
    files = [file for part in manifest.finished(home) for file in part.table("labels")]
    missing = (
        wanted.join(tables.read(session, files), "sentence_id", "left_anti") if files else wanted
    )

    def label_bucket(_: int, bucket: pa.Table) -> pa.Table:
        from xsrl_core.models.labeller import Labeller

        own = _load(folder, digest)
        labeller = Labeller(own.model, profile) if profile else own
        unlabelled = [Sentence(tokens) for tokens in bucket["tokens"].to_pylist()]
        labelled = schemas.to_batch(labeller.label(unlabelled, parse=True))
        return pa.table([bucket["sentence_id"], *(labelled[n] for n in LABELS)], schema=_STORED)

    if count := missing.count():
        addition, buckets = manifest.new_attempt(home), tables.parts(count, SENTENCES_PER_TASK)
        new = tables.map_buckets(missing, F.xxhash64("sentence_id"), buckets, label_bucket, _STORED)
        tables.write(new, storage.join(addition, "labels"))
        files += Output.seal(addition, {"rows": count}).table("labels")
    return look_up(sentences, tables.read(session, files)), count


def look_up(sentences: DataFrame, known: DataFrame) -> DataFrame:
    """The sentences that `known` has, each once: two runs may have stored one at the same time."""
    return (
        _with_ids(sentences)
        .join(known.select(*_STORED.names), "sentence_id", "inner")
        .groupBy("sentence_id")
        .agg(F.min(F.struct("tokens", *LABELS)).alias("labels"))
        .select("sentence_id", "labels.*")
    )


def _with_ids(sentences: DataFrame) -> DataFrame:
    return sentences.select(tables.content_id("tokens").alias("sentence_id"), "tokens").distinct()


@lru_cache(maxsize=1)
def _load(folder: str, digest: str) -> Labeller:
    """Once for each Python worker; `digest` tells apart the models that one folder has held."""
    from xsrl_core.models.folder import load

    return load(folder)
