"""Lexicon: each word's rolesets, from its history, its English translations and the frames."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from xsrl_core import storage
from xsrl_core.manifest import Output
from xsrl_core.senses.lexicon import Counts, Lexicon, in_frames
from xsrl_core.text import normalize
from xsrl_jobs import tables
from xsrl_jobs.stage import Attempt, Figures
from xsrl_jobs.stages import frames as frames_stage

VERSION = 1

FILE = "lexicon.json"
BASELINE = "most_frequent.json"
MAX_PAIRS = 500_000  # the commonest of each kind; no more reach the driver
_PAIRS = pa.schema({"word": pa.string(), "other": pa.string(), "count": pa.int64()})


def run(
    attempt: Attempt,
    english: list[Output],
    frames: Output | None,
    only_verbal: bool,
    bank: Output | None = None,
    aligned: Sequence[Output] = (),
) -> Figures:
    """With no `bank`, the lexicon is of English.

    Labelling is dear and alignment cheap, so translations come from all pairs, labelled or not.
    """
    session = attempt.spark.session

    def history_of(source: Output) -> Counts:
        sentences = tables.read(session, source.table("train") or source.table("labels"))
        found = sentences.select("tokens", F.inline("predicates")).where("roleset is not null")
        found = found.where("verbal is not false") if only_verbal else found
        return _count(found.selectExpr("tokens[position] as word", "roleset as other"))

    history = [count for source in english for count in history_of(source)]
    lexicon = Lexicon.counting([*history, *in_frames(frames_stage.load(frames), only_verbal)])
    if bank:
        history = list(history_of(bank))
        lexicon = Lexicon.counting([*history, *lexicon.through(_translations(session, aligned))])
    storage.write_json(attempt.path(FILE), lexicon.model_dump())
    storage.write_json(attempt.path(BASELINE), _most_frequent(history))
    return {"rows": len(lexicon.words)}


def _translations(session: SparkSession, aligned: Sequence[Output]) -> Counts:
    if not (files := [file for pairs in aligned for file in pairs.table("pairs")]):
        return []
    links = tables.read(session, files).select("english", "tokens", F.inline("links"))
    return _count(links.selectExpr("tokens[target] as word", "lower(english[source]) as other"))


def _count(pairs: DataFrame) -> Counts:
    def normalized(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
        return (row | {"word": normalize.word(row["word"])} for row in rows)

    spellings = tables.map_rows(pairs.groupBy("word", "other").count(), normalized, _PAIRS)
    totals = spellings.groupBy("word", "other").agg(F.sum("count").alias("count"))
    commonest = tables.to_arrow(totals.orderBy(F.desc("count"), "word", "other").limit(MAX_PAIRS))
    return list(zip(*commonest.to_pydict().values(), strict=True))


def _most_frequent(history: Counts) -> dict[str, str]:
    """Each word's most frequent roleset and, under the empty word, the most frequent of all."""
    by_rank = sorted(history, key=lambda entry: entry[2])
    totals: Counter[str] = Counter()
    for _, roleset, count in by_rank:
        totals[roleset] += int(count)
    overall = {"": totals.most_common(1)[0][0]} if totals else {}
    return overall | {word: roleset for word, roleset, _ in by_rank}
