"""Random and repeated input for the wikitext and SQL readers: none may crash, or grow too fast.

python benchmarks/fuzzing.py [ROUNDS]

Each round strings a few marks together, repeats them to 20 KB and to 200 KB, and times both.
"""

from __future__ import annotations

import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from xsrl_core.errors import InputError
from xsrl_core.wikipedia import articles, sitelinks, wikitext
from xsrl_core.wikipedia.site import Site

WIKITEXT = [
    *"{{ }} [[ ]] {| |} | : # = < > [ ] ( ) ' '' ''' & . , * </ref> <ref> <ref <!-- -->".split(),
    *'<math> </ A a é 1 File: convert| date| nowrap| [http:// &#1; __ {{a}} " s Word. ²'.split(),
    *["\n", "\n\n", "\n==", " ", " ", "\u2028", "[[a]]", "[[a:b", ". A", "\xa0"],
]
SQL = [*"( ) , ; ' '' \\ 1 a (1,2,' ',' '), `x` [ { VALUES".split(), " ", "\n", "INSERT INTO "]


def read_wikitext(text: str) -> None:
    with suppress(wikitext.TooNested):
        articles.sentences(text, Site.of("de", {}), Counter())


def read_sql(text: str) -> None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file, suppress(InputError):
        print("INSERT INTO `wb_items_per_site` VALUES", text, file=file, flush=True)
        list(sitelinks.read(file.name, {"enwiki"}))


def seconds(read: Callable[[str], None], marks: list[str], size: int) -> float:
    """The first and last marks stand once, around the repeated ones."""
    opening, *middle, closing = marks
    text = opening + "".join(middle) * (size // len("".join(middle))) + closing
    started = time.process_time()
    read(text)
    return time.process_time() - started


if __name__ == "__main__":
    draw, rounds = random.Random(1), int(sys.argv[1]) if sys.argv[1:] else 3000
    for read, alphabet in (read_wikitext, WIKITEXT), (read_sql, SQL):
        timings = []
        for _ in range(rounds):
            read("".join(draw.choices(alphabet, k=200)))
            marks = draw.choices(alphabet, k=draw.randint(3, 6))
            timings.append((seconds(read, marks, 200_000), seconds(read, marks, 20_000), marks))
        for large, small, marks in sorted(timings)[-3:]:
            print(f"{read.__name__}: {large:.3f} s for 200 KB, {small:.3f} s for 20 KB: {marks}")
