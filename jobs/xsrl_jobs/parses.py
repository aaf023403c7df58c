"""Joining sentences to their lemmas, tags and trees: a parser's, or those in the user's CoNLL-U."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame

from xsrl_core.corpus import formats, held_out, schemas
from xsrl_core.corpus.records import SYNTAX
from xsrl_core.errors import InputError
from xsrl_core.syntax import parser as parsers
from xsrl_core.text import normalize
from xsrl_jobs import store, tables
from xsrl_jobs.stage import Attempt, Files, Parser

FIELDS = [schemas.PROPOSITIONS.field(name) for name in SYNTAX]
_GIVEN = pa.schema([("letters", pa.string()), ("their_tokens", schemas.WORDS), *FIELDS])
HOW_TO_GIVE = (
    "Name a spaCy or UDPipe model in `parser`. Or parse the sentences in the run folder's "
    "to-parse/, and give the CoNLL-U as the target's `parsed`."
)


def by_parser(attempt: Attempt, sentences: DataFrame, parser: Parser) -> tuple[DataFrame, int]:
    """The sentences with the columns of `SYNTAX`, and how many of them the store did not have."""
    name, stamp = str(parser), parser.stamp()
    parsers.load(name, stamp)  # a wrong one is refused here, and not in a task
    home = store.home(attempt, "parses", stamp.encode())
    parses, made = store.filled(
        attempt, sentences, home, SYNTAX, lambda tokens: parsers.load(name, stamp)(tokens)
    )
    keyed = sentences.withColumn("sentence_id", tables.content_id("tokens"))
    return keyed.join(parses.drop("tokens"), "sentence_id", "inner"), made


def given(
    attempt: Attempt, sentences: DataFrame, schema: pa.Schema, files: Files, needs: Sequence[str]
) -> DataFrame:
    """Those that the files have, by their letters and digits, with `their_tokens` and `SYNTAX`."""

    def read(path: str) -> Iterator[tables.Row]:
        for entry in formats.read(path):
            columns = {name: getattr(entry.sentence, name) for name in SYNTAX}
            if missing := [name for name in needs if columns[name] is None]:
                raise InputError(f"{entry.place}: no {missing[0]}. Give parsed CoNLL-U.")
            for letters in held_out.spellings(entry):
                yield {"letters": letters, "their_tokens": entry.sentence.tokens, **columns}

    def with_letters(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
        return (r | {"letters": normalize.letters(r["text"] or "".join(r["tokens"]))} for r in rows)

    theirs = tables.from_each(attempt.spark.session, files, read, _GIVEN)
    ours = tables.map_rows(sentences, with_letters, schema.append(_GIVEN.field("letters")))
    # Or one task would take a whole file, and another would need two Python workers at once.
    theirs, ours = (f.repartition(attempt.spark.partitions, "letters") for f in (theirs, ours))
    once = tables.first(theirs, 1, ["letters"], "their_tokens", *SYNTAX)
    return ours.join(once, "letters", "inner")
