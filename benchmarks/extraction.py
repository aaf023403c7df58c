"""`xsrl extract` beside wikiextractor, in CPU seconds: the least of three runs each, taken in turn.

pip install wikiextractor
python benchmarks/extraction.py [DUMP...]
"""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

WIKIPEDIA = Path(__file__).resolve().parents[2] / "shared/data/wikipedia"
DUMPS = [
    WIKIPEDIA / "sv-en/enwiki-pages-articles-multistream.xml.bz2",
    WIKIPEDIA / "sv-en/svwiki-pages-articles-multistream.xml.bz2",
    WIKIPEDIA / "samples/enwiki-2016-pages-articles1-shortened.xml.bz2",
]


def cpu_seconds(*command: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def both(dump: object) -> tuple[float, float]:
    peer = sys.executable, "-m", "wikiextractor.WikiExtractor", "--links", "--no-templates", "-q"
    with tempfile.TemporaryDirectory() as out:
        return (
            cpu_seconds(Path(sys.executable).with_name("xsrl"), "extract", dump, "-o", f"{out}/a"),
            cpu_seconds(*peer, dump, "--processes", 1, "-o", f"{out}/b"),
        )


if __name__ == "__main__":
    for dump in sys.argv[1:] or DUMPS:
        ours, theirs = map(min, zip(*(both(dump) for _ in range(3)), strict=True))
        name = Path(dump).name
        print(f"{name}: xsrl {ours:.2f} s, wikiextractor {theirs:.2f} s, {theirs / ours:.1f} times")
