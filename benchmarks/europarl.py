"""Ingest, align and filter at Europarl's size and at a tenth of it: time and the driver's memory.

python benchmarks/europarl.py --out runs/europarl [--set KEY=VALUE]...
"""

from __future__ import annotations

import argparse
import json
import math
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import psutil
from runs import DATA

from xsrl_core.corpus import parallel

RARE = 3  # a word that is seen no more often gets new forms


def write_pairs(path: Path, size: int) -> int:
    """Real pairs over and over, with new rare words, so that the vocabulary grows as the square
    root of the text (Heaps' law). Returns the number of German word types."""
    files = sorted(map(str, (DATA / "parallel/en-de").glob("*.tsv.gz")))
    real = [(p.english.split(), p.translation.split()) for f in files for p in parallel.read([f])]
    seen = Counter(word for pair in real for side in pair for word in side)

    def varied(words: list[str], copy: int) -> list[str]:
        form = round(1.4 * (math.sqrt(copy) - 1))
        start = chr(ord("a") + form) * bool(form)  # in front, as the aligner reads five letters
        return [start + w if seen[w] <= RARE else w for w in words] + [str(copy)]

    types: set[str] = set()
    pairs = ((varied(en, copy), varied(de, copy)) for copy in count(1) for en, de in real)
    with path.open("w") as file:
        for english, german in islice(pairs, size):
            types.update(german)
            file.write(f"{' '.join(english)}\t{' '.join(german)}\n")
    return len(types)


def measure(arguments: list) -> dict:
    """In local mode the JVM is the executor too, and the Python workers are not the driver."""
    started, peaks = time.monotonic(), Counter[str]()
    run = psutil.Popen([sys.executable, "-m", "xsrl_jobs", *arguments])
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            own, java = run.memory_info().rss, sum(p.memory_info().rss for p in run.children())
            everything = own + sum(p.memory_info().rss for p in run.children(recursive=True))
            peaks |= Counter(python=own, java=java, driver=own + java, everything=everything)
        time.sleep(0.5)
    assert not run.returncode
    gigabytes = {f"{name}_gb": round(peak / 1e9, 2) for name, peak in peaks.items()}
    return {"seconds": round(time.monotonic() - started), **gigabytes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200_000, 2_000_000])
    options, settings = parser.parse_known_args()
    for size in options.sizes:
        (folder := options.out / str(size)).mkdir(parents=True)
        types = write_pairs(folder / "pairs.tsv", size)
        # Nothing is labelled before the filter, but a recipe must name its English.
        (folder / "en.jsonl").write_text('{"tokens": ["Go"], "predicates": [{"position": 0}]}')
        (recipe := folder / "recipe.toml").write_text(
            "english.train = 'en.jsonl'\ntargets.de.pairs = 'pairs.tsv'"
        )
        figures = measure(["run", recipe, "--out", folder / "run", "--stage", "filter", *settings])
        print(json.dumps({"pairs": size, "types": types, **figures}), flush=True)


if __name__ == "__main__":
    main()
