"""Parse: the target side of the pairs, by a spaCy model or from the user's CoNLL-U."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame

from xsrl_core.corpus import formats, schemas
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_core.syntax import parser as spacy_parser
from xsrl_core.text import normalize, retokenize
from xsrl_jobs import store, tables
from xsrl_jobs.candidates import PAIRS
from xsrl_jobs.stage import Attempt, Figures, Files, Parser

VERSION = 1

SYNTAX = "lemmas", "tags", "heads", "relations"
_FIELDS = [schemas.PROPOSITIONS.field(name) for name in SYNTAX]
_GIVEN = pa.schema([("letters", pa.string()), ("their_tokens", schemas.WORDS), *_FIELDS])
_PARSED = pa.schema([*PAIRS, *_FIELDS])


def run(attempt: Attempt, pairs: Output, parser: Parser | None, parsed: Files) -> Figures:
    session = attempt.spark.session
    frame, made = tables.read(session, pairs.table("pairs")), 0
    if parser:
        name, stamp = str(parser), parser.stamp()
        spacy_parser.load(name, stamp)  # a wrong one is refused here, and not in a task
        parses, made = store.filled(
            attempt,
            frame,
            store.home(attempt, "parses", stamp.encode()),
            SYNTAX,
            lambda sentences: spacy_parser.parse(spacy_parser.load(name, stamp), sentences),
        )
        frame = frame.withColumn("sentence_id", tables.content_id("tokens"))
        frame = frame.join(parses.drop("tokens"), "sentence_id", "inner")
    elif parsed:
        frame = _with_given(attempt, frame, parsed)
    else:
        raise InputError(
            "the pairs need a parse. Name a spaCy model in the target's `parser`. Or parse the "
            "sentences in the run folder's to-parse/, and give the CoNLL-U as its `parsed`."
        )
    tables.write(frame.select(_PARSED.names), attempt.path("pairs"))
    rows = tables.read(session, [attempt.path("pairs")]).count()
    if not rows:
        raise InputError(f"{parsed[0]}: it holds none of the paired sentences. Parse those.")
    dropped = {"not_parsed": pairs.figures["rows"] - rows}
    return {"rows": rows, "dropped": dropped, "newly_parsed": made}


def _with_given(attempt: Attempt, pairs: DataFrame, files: Files) -> DataFrame:
    """Sentences are matched by their letters and digits, and take the parser's tokens."""

    def read(path: str) -> Iterator[tables.Row]:
        for entry in formats.read(path):
            sentence = entry.sentence
            if not (sentence.heads and sentence.relations and sentence.tags):
                raise InputError(f"{entry.place}: no UPOS, HEAD or DEPREL. Give parsed CoNLL-U.")
            written = entry.sheet.surface() if entry.sheet else sentence.tokens
            columns = {name: getattr(sentence, name) for name in SYNTAX}
            for letters in {normalize.letters(t) for t in (sentence.text or "", "".join(written))}:
                yield {"letters": letters, "their_tokens": sentence.tokens, **columns}

    def with_letters(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
        return (row | {"letters": normalize.letters(row["text"])} for row in rows)

    given = tables.from_each(attempt.spark.session, files, read, _GIVEN).where("letters != ''")
    keyed = tables.map_rows(pairs, with_letters, PAIRS.append(_GIVEN.field("letters")))
    # Or one task would take a whole file, and another would need two Python workers at once.
    given, keyed = (f.repartition(attempt.spark.partitions, "letters") for f in (given, keyed))
    once = tables.first(given, 1, ["letters"], "their_tokens", *SYNTAX)
    joined = keyed.join(once, "letters", "inner")
    return tables.map_rows(joined, lambda rows: map(_in_their_tokens, rows), _PARSED)


def _in_their_tokens(row: tables.Row) -> tables.Row:
    if row["tokens"] == row["their_tokens"]:
        return row
    spans = retokenize.spans(row["tokens"], row["their_tokens"])
    units = (
        u | {"start": spans[u["start"]][0], "end": spans[u["end"] - 1][1]} for u in row["units"]
    )
    kept = (link for link in row["links"] if len(range(*spans[link["target"]])))
    return row | {
        "tokens": row["their_tokens"],
        "units": [unit for unit in units if unit["start"] < unit["end"]],
        "links": [link | {"target": spans[link["target"]][0]} for link in kept],
    }
