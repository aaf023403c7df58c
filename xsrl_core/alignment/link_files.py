"""Word links in files: Pharaoh (`0-0 1-2`) and GIZA++'s A3."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from xsrl_core import storage
from xsrl_core.batching import batches
from xsrl_core.corpus.parallel import Pair
from xsrl_core.errors import InputError, at_line
from xsrl_core.text.tokenizer import given_tokens

Links = set[tuple[int, int]]  # (English position, translation position)

_PHARAOH = re.compile(r"([0-9]{1,9})([-?p])([0-9]{1,9})")
_A3_HEADER = re.compile(r"# Sentence pair \((\d+)\)")
_A3_WORD = re.compile(r"([^ ]+) \(\{([0-9 ]*)\}\)")


def parse_pharaoh(line: str) -> tuple[Links, Links]:
    """The sure links, and those marked only possible (`i?j` or `ipj`)."""
    sure: Links = set()
    possible: Links = set()
    for entry in line.split():
        match = _PHARAOH.fullmatch(entry)
        if not match:
            raise ValueError(f"{entry[:30]!r} is not a link. Write links as 0-0 1-2.")
        (sure if match[2] == "-" else possible).add((int(match[1]), int(match[3])))
    return sure, possible


@dataclass
class _Record:
    """One pair's links. A3 repeats the sentences, and they tell which way it points."""

    line: int
    links: Links
    sentences: tuple[list[str], list[str]] | None = None


def attach(
    pairs: Iterable[Pair], corpus: str, paths: Sequence[str]
) -> Iterator[tuple[Pair, Links]]:
    """Each pair of a corpus with the links that all of the files agree on."""
    pairs = iter(pairs)
    readers = [_a3(path) if _is_a3(path) else _pharaoh(path) for path in paths]
    rows: Iterator[tuple[Any, ...]] = zip_longest(pairs, *readers)
    for done, (pair, *records) in enumerate(rows):
        sides = (given_tokens(pair.english), given_tokens(pair.translation)) if pair else ([], [])
        agreed = []
        for path, record, reader in zip(paths, records, readers, strict=True):
            if (record is None and any(sides)) or (pair is None and record and record.links):
                raise InputError(
                    f"{path} has links for {done + bool(record) + sum(1 for _ in reader)} pairs, "
                    f"but {corpus} has {done + bool(pair) + sum(1 for _ in pairs)} lines. "
                    "Give the links that were made from this text."
                )
            agreed.append(_oriented(path, record, *sides) if record else set())
        if pair:
            yield pair, set.intersection(*agreed)


def _oriented(path: str, record: _Record, english: list[str], translation: list[str]) -> Links:
    links = record.links
    if record.sentences:
        first, second = ([token.lower() for token in side] for side in record.sentences)
        ours = [token.lower() for token in english], [token.lower() for token in translation]
        if (second, first) == ours:
            links = {(j, i) for i, j in links}
        elif (first, second) != ours:
            raise at_line(
                path,
                record.line,
                "its words are not those of the corpus line. Give the tokenised "
                "text that GIZA++ was given.",
            )
    for i, j in links:
        if not (0 <= i < len(english) and 0 <= j < len(translation)):
            raise at_line(
                path,
                record.line,
                f"link {i}-{j} lies outside a pair of {len(english)} and {len(translation)} "
                "tokens. Links count from 0, English first.",
            )
    return links


def _is_a3(path: str) -> bool:
    return bool(_A3_HEADER.match(next(storage.lines(path), "")))


def _pharaoh(path: str) -> Iterator[_Record]:
    for number, line in enumerate(storage.lines(path), 1):
        try:
            yield _Record(number, parse_pharaoh(line)[0])
        except ValueError as error:
            raise at_line(path, number, str(error)) from None


def _a3(path: str) -> Iterator[_Record]:
    for index, lines in enumerate(batches(storage.lines(path), 3)):
        number, header = 3 * index + 1, _A3_HEADER.match(lines[0])
        if not "".join(lines).strip():
            continue
        if len(lines) < 3 or not header or int(header[1]) != index + 1:
            raise at_line(
                path,
                number,
                f"expected the three lines of sentence pair {index + 1}. "
                "Merge MGIZA's parts, in order, first.",
            )
        words = _A3_WORD.findall(lines[2])[1:]  # the first is NULL
        links = {(i, int(j) - 1) for i, (_, linked) in enumerate(words) for j in linked.split()}
        first = given_tokens(" ".join(word for word, _ in words))
        yield _Record(number, links, (first, given_tokens(lines[1])))
