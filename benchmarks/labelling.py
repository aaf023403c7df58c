"""Words a second for a teacher and its compact model, from Python and from the command line.

python benchmarks/labelling.py runs/seven/models/de runs/seven/models/de-compact \
    ../shared/data/parallel/en-de/wmt-news.tsv.gz
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from xsrl_core.corpus import parallel
from xsrl_core.models import folder
from xsrl_core.text import raw

IN_PYTHON = 2000  # sentences


def speeds(model: str, text: str) -> tuple[float, float]:
    """The command's time covers start-up, tokenising and writing JSON."""
    labeller = folder.load(model)
    sentences = list(raw.read(text, labeller.profile.language, tokenized=False))
    words = [len(sentence.tokens) for sentence in sentences]
    start = time.monotonic()
    labeller.label(sentences[:IN_PYTHON])
    middle = time.monotonic()
    command = [Path(sys.executable).with_name("xsrl"), "label", model, text, "-o", f"{text}.jsonl"]
    subprocess.run(command, check=True)
    return sum(words[:IN_PYTHON]) / (middle - start), sum(words) / (time.monotonic() - middle)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher")
    parser.add_argument("compact")
    parser.add_argument("pairs", help="parallel text, whose translations are labelled")
    parser.add_argument("--lines", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        pairs = islice(parallel.read([arguments.pairs]), arguments.lines)
        Path(work, "text").write_text("".join(f"{pair.translation}\n" for pair in pairs), "utf-8")
        slow, fast = (speeds(m, f"{work}/text") for m in (arguments.teacher, arguments.compact))
    for name, teacher, compact in zip(("Python", "xsrl label"), slow, fast, strict=True):
        print(f"{name}: {teacher:,.0f} and {compact:,.0f} words a second: {compact / teacher:.1f}x")
