"""Analyse: a bank with the lemmas, tags and trees that a labeller reads."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import functions as F

from xsrl_core.corpus.records import SYNTAX, Sentence
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_core.text import retokenize
from xsrl_jobs import bank, parses, tables
from xsrl_jobs.stage import Attempt, Figures, Files, Parser

VERSION = 1

_BARE = pa.schema([field for field in bank.IN_PARTS if field.name not in SYNTAX])


def run(
    attempt: Attempt, propositions: Output, reads: list[str], parser: Parser | None, parsed: Files
) -> Figures:
    """With no parser and no `parsed`, the bank's own columns must serve."""
    sentences, made = bank.read(attempt, propositions), 0
    if parser:
        sentences, made = parses.by_parser(attempt, sentences.drop(*SYNTAX), parser)
    elif parsed:
        joined = parses.given(attempt, sentences.select(_BARE.names), _BARE, parsed, reads)
        sentences = tables.map_rows(joined, _on_our_tokens, bank.IN_PARTS)
    for name in reads:
        sentences = sentences.where(F.col(name).isNotNull())
    sizes = bank.write_parts(attempt, sentences)
    if not sizes.get("train"):
        fix = "Name another parser." if parser else parses.HOW_TO_GIVE
        source = repr(parser) if parser else parsed[0] if parsed else "the bank"
        raise InputError(f"{source} gives no training sentence its {', '.join(reads)}. {fix}")
    rows = sum(sizes.values())
    dropped = {"not_parsed": propositions.figures["rows"] - rows}
    return {"rows": rows, "dropped": dropped, "newly_parsed": made}


def _on_our_tokens(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
    for row in rows:
        theirs = Sentence(row["their_tokens"], **{name: row[name] for name in SYNTAX})
        ours = retokenize.syntax(row["tokens"], theirs)
        yield row | {name: getattr(ours, name) for name in SYNTAX}
