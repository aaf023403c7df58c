"""Sitelinks: the titles of the Wikidata items that have an article in English and in a target."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import functions as F

from xsrl_core.errors import InputError
from xsrl_core.wikipedia import sitelinks
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures, Files

VERSION = 1

_SITELINKS = pa.schema({"item": pa.int64(), "language": pa.string(), "title": pa.string()})


def run(attempt: Attempt, files: Files, sites: dict[str, str]) -> Figures:
    """`sites` has each language's wiki, as `sv: svwiki`."""

    def read(path: str) -> Iterator[tables.Row]:
        for item, site, title in sitelinks.read(path, set(sites.values())):
            for language in sites:
                if sites[language] == site:
                    yield {"item": item, "language": language, "title": title}

    found = tables.from_each(attempt.spark.session, files, read, _SITELINKS).distinct().persist()
    english = F.col("language") == "en"
    shared = found.join(found.where(english), "item", "left_semi").join(
        found.where(~english), "item", "left_semi"
    )
    tables.write(shared, attempt.path("titles"))
    counts, total = tables.count_by(shared, "language"), found.count()
    found.unpersist()
    if language := min(sites.keys() - {"en"} - counts.keys(), default=None):
        raise InputError(
            f"{files[0]}: no item has a page in both {sites['en']} and {sites[language]}. "
            f"Give the whole table, or name the wiki in targets.{language}.site."
        )
    rows = sum(counts.values())
    return {"rows": rows, "dropped": {"not_in_both_languages": total - rows}}
