"""xsrl's aligner against eflomal: error rate and CPU time, side by side in one run.

    pip install eflomal
    python benchmarks/alignment.py [--split dev] [--skip eflomal] [--skip spark] [LANGUAGE ...]

Both read the same tokenised, lower-cased file: the gold sentences, then the parallel text.
"""

from __future__ import annotations

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq

from xsrl_core import storage
from xsrl_core.alignment.link_files import Links, parse_pharaoh
from xsrl_core.corpus import parallel
from xsrl_core.text import normalize

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TOOLS = Path(sys.executable).parent
# The gold sets keep contractions whole (del, della), so the text is cut more simply than by ingest.
TOKEN = re.compile(r"'s\b|\w+(?:['’](?!s\b)(?=\w))?|[^\w\s]")
Gold = list[tuple[Links, Links]]


def prepare(language: str, split: str, corpus: Path) -> Gold:
    name = "en-fr.hansards.tsv" if language == "fr" else f"en-{language}.*-{split}.tsv"
    gold = [line.split("\t") for line in storage.lines(str(next(DATA.glob(f"alignments/{name}"))))]
    pairs = [(source, translation) for source, translation, _ in gold]
    for file in sorted(DATA.glob(f"parallel/en-{language}/*")):
        for pair in parallel.read([str(file)]):
            sides = (normalize.unescape(side) for side in (pair.english, pair.translation))
            pairs.append(tuple(" ".join(TOKEN.findall(side)) for side in sides))
    corpus.write_text("".join(f"{a} ||| {b}\n".lower() for a, b in pairs if a and b), "utf-8")
    return [parse_pharaoh(links) for *_, links in gold]


def error_rate(gold: Gold, system: list[Links]) -> float:
    right = total = 0
    for (sure, possible), links in zip(gold, system[: len(gold)], strict=True):
        right += len(links & sure) + len(links & (sure | possible))
        total += len(links) + len(sure)
    return 100 - 100 * right / total


def timed(*command: object, **environment: str) -> tuple[float, float]:
    """The CPU and wall seconds of a whole command, start-up and reading included."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(
        list(map(str, command)), env=os.environ | environment, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), time.monotonic() - started


def read_links(path: Path) -> list[Links]:
    return [parse_pharaoh(line)[0] for line in storage.lines(str(path))]


def run_eflomal(corpus: Path, gold: Gold) -> tuple[float, float, float]:
    """With its best settings: 5-character prefixes, and the best of three symmetrisations."""
    files = corpus.with_name("forward"), corpus.with_name("reverse")
    prefixes = ["--source-prefix", 5, "--target-prefix", 5]
    times = timed(TOOLS / "eflomal-align", "-i", corpus, "-f", files[0], "-r", files[1], *prefixes)
    both = list(zip(*map(read_links, files), strict=True))
    choices = [f for f, _ in both], [f & r for f, r in both], [f | r for f, r in both]
    return min(error_rate(gold, links) for links in choices), *times


def run_spark(corpus: Path, language: str, partitions: int) -> tuple[dict[int, Links], float]:
    """The links of each line that ingest kept, and the job's wall seconds."""
    recipe, out = corpus.with_name("recipe.toml"), corpus.with_name(f"spark-{partitions}")
    recipe.write_text(
        f'english.train = "{DATA}/srl/english/en_ewt-up-dev.conllu.gz"\n'
        f"cluster.partitions = {partitions}\n"
        f'[targets.{language}]\npairs = "{corpus}"\ntokenized = true\n'
    )
    _, wall = timed(TOOLS / "xsrl", "run", recipe, "--out", out, "--until", "align")

    def table(stage: str, *columns: str) -> list[dict]:
        folder = next(out.glob(f"stages/{stage}-{language}/*/*/pairs"))
        return pq.read_table(folder, columns=list(columns)).to_pylist()

    line_of = {row["id"]: row["line"] for row in table("ingest", "id", "line")}
    rows = table("align", "id", "links")
    return {line_of[r["id"]]: {(k["source"], k["target"]) for k in r["links"]} for r in rows}, wall


def compare(language: str, split: str, skip: list[str], folder: Path) -> None:
    corpus, output = folder / "corpus.txt", folder / "links"
    gold = prepare(language, split, corpus)
    lines = list(storage.lines(str(corpus)))
    print(f"en-{language}, {len(lines):,} pairs")
    command = TOOLS / "xsrl", "align", corpus, "-o", output, "--tokenized"
    first_cpu, _ = timed(*command, NUMBA_CACHE_DIR=str(folder / "numba"))
    cpu, wall = timed(*command, NUMBA_CACHE_DIR=str(folder / "numba"))
    rate = error_rate(gold, read_links(output))
    print(f"  xsrl     AER {rate:5.2f}, {cpu:5.1f} CPU s, {wall:5.1f} wall s", end="")
    print(f"; {first_cpu:.1f} CPU s on the first call, which compiles", flush=True)
    if "eflomal" not in skip:
        rate, peer_cpu, wall = run_eflomal(corpus, gold)
        print(f"  eflomal  AER {rate:5.2f}, {peer_cpu:5.1f} CPU s, {wall:5.1f} wall s", end="")
        print(f"; {peer_cpu / cpu:.1f} times xsrl's CPU time", flush=True)
    if "spark" not in skip:
        results, walls = zip(*(run_spark(corpus, language, n) for n in (1, 2, 16)), strict=True)
        # Ingest drops repeats: those take their first copy's links. Other dropped pairs get none.
        links = [results[0].get(lines.index(line) + 1, set()) for line in lines[: len(gold)]]
        same = "the same" if results[0] == results[1] == results[2] else "DIFFERENT"
        print(f"  Spark    AER {error_rate(gold, links):5.2f}, {walls[1]:.1f} wall s", end="")
        print(f"; {same} links at 1, 2 and 16 partitions", flush=True)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("languages", nargs="*", default=["es", "it", "fr"])
    options.add_argument("--split", choices=("dev", "test"), default="test")
    options.add_argument("--skip", choices=("eflomal", "spark"), action="append", default=[])
    arguments = options.parse_args()
    for code in arguments.languages:
        with tempfile.TemporaryDirectory() as scratch:
            compare(code, arguments.split, arguments.skip, Path(scratch))
