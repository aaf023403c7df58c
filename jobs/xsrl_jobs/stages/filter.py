"""Filter: keep the densely aligned pairs. Density was scored before, so this is cheap to redo."""

from __future__ import annotations

from pyspark.sql import functions as F

from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures

VERSION = 2


def run(
    attempt: Attempt, language: str, aligned: Output, density: float, sentences: int | None
) -> Figures:
    pairs = tables.read(attempt.spark.session, aligned.table("pairs"))
    dense = pairs.where(F.col("density") >= density)
    total, rows = aligned.figures["rows"], dense.count()
    if not rows:
        raise InputError(
            f"none of {total} pairs reaches a density of {density}. Check that they are "
            f"translations, add more, or lower targets.{language}.density."
        )
    english_id = tables.content_id("english").alias("english_id")
    chosen = tables.about(dense, sentences, rows, "id")
    kept = chosen.select("id", english_id, "english", "tokens", "text", "links")
    tables.write(kept, attempt.path("pairs"))
    written = chosen.count()
    dropped = {"low_density": total - rows, "not_in_sample": rows - written}
    return {"rows": written, "dropped": dropped, "density": density}
