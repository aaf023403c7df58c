"""The Wikipedia route at one size and at ten times that: time, the spread of tasks, and memory.

xsrl demo runs/demo
python benchmarks/scaling.py --english runs/demo/models/en --out runs/scaling [--pages 500]

The wikis come from the demo's grammar, with made-up places and words drawn by Zipf's law, and as
many Swedish bot pages as real ones. Spark runs two executor processes of one core each.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from itertools import accumulate
from pathlib import Path

import psutil

from xsrl_core import storage
from xsrl_core.corpus import layouts
from xsrl_jobs.demo import wikis
from xsrl_jobs.demo.grammar import as_file

EVENTS_PER_PAGE = 24
RECIPE = """
wikidata = "sitelinks.sql"
english = {{ model = "{english}", wikipedia = "en.xml.bz2" }}
targets.sv = {{ wikipedia = "sv.xml.bz2", parsed = "sv.conllu", labellers = "character" }}
[cluster]
partitions = 8
[cluster.spark]
"spark.master" = "local-cluster[2,1,1024]"
"spark.executor.memory" = "768m"
"spark.eventLog.enabled" = true
"spark.eventLog.dir" = "{folder}/events"
"spark.eventLog.compress" = false
"""


def write_wikis(folder: Path, pages: int) -> None:
    draw = random.Random(1)

    def word() -> str:
        return "".join(draw.choice("bdfgklmnprstv") + draw.choice("aeiou") for _ in range(4))

    places = [[name, name] for name in sorted({word().title() for _ in range(5 * pages)})]
    draw.shuffle(places)
    words = [[word(), word()] for _ in places]
    zipf = list(accumulate(1 / rank for rank in range(1, len(places) + 1)))
    english, swedish, parsed = {}, {}, []
    for title, _ in places[:pages]:
        sides = [], []
        for place in draw.choices(places, cum_weights=zipf, k=EVENTS_PER_PAGE):
            manner = draw.choices(words, cum_weights=zipf, k=3)
            for side, phrases in enumerate(wikis.event(draw, place)):
                if draw.random() < 0.85:
                    adverbs = (wikis.Phrase(w[side], "AM-MNR", "advmod") for w in manner)
                    sides[side].append([*phrases, *adverbs])
        english[title], swedish[title] = map(wikis.article, sides)
        parsed += map(wikis.sentence, sides[1])
    for title, _ in places[pages : 2 * pages]:
        near = ", ".join(f"[[{name}]]" for name, _ in draw.choices(places, cum_weights=zipf, k=30))
        swedish[title] = f"{title} är en ort i [[{places[0][1]}]]. Nära den ligger {near}."
    files = {
        "en.xml.bz2": wikis.dump("en", english),
        "sv.xml.bz2": wikis.dump("sv", swedish),
        "sitelinks.sql": wikis.sitelinks(places),
        "sv.conllu": as_file(parsed, layouts.UP1_ENGLISH),
    }
    for name, content in files.items():
        storage.write_bytes(str(folder / name), content)


def run(folder: Path) -> tuple[float, float]:
    """Seconds, and the most GB that an executor held together with its Python workers."""
    xsrl = Path(sys.executable).with_name("xsrl")
    command = xsrl, "run", folder / "recipe.toml", "--out", folder / "run", "--until", "export"
    started, peak = time.monotonic(), 0
    process = psutil.Popen(command, env=os.environ | {"SPARK_SCALA_VERSION": "2.13"})
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in process.children(recursive=True):
                if "CoarseGrainedExecutorBackend" in " ".join(child.cmdline()):
                    family = child, *child.children(recursive=True)
                    peak = max(peak, sum(p.memory_full_info().pss for p in family))
        time.sleep(2)
    if process.returncode:
        sys.exit(process.returncode)
    return time.monotonic() - started, peak / 1e9


def spreads(events: Path, skip: int) -> list[tuple[float, float, int]]:
    """For each Spark stage: its longest task over its median, that task's seconds, its number.

    `skip` leaves out each executor's first tasks of a stage, which import and compile its code.
    """
    tasks, started = defaultdict(list), Counter()
    for file in events.rglob("events_*"):
        for event in map(json.loads, file.open()):
            if event["Event"] == "SparkListenerTaskEnd":
                stage, info = event["Stage ID"], event["Task Info"]
                started[stage, info["Executor ID"]] += 1
                if started[stage, info["Executor ID"]] > skip:
                    tasks[stage].append((info["Finish Time"] - info["Launch Time"]) / 1000)
    return sorted((max(t) / statistics.median(t), max(t), stage) for stage, t in tasks.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--english", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--pages", type=int, default=500)
    options = parser.parse_args()
    for pages in options.pages, 10 * options.pages:
        folder = (options.out / str(pages)).resolve()
        (folder / "events").mkdir(parents=True)
        recipe = RECIPE.format(english=options.english.resolve(), folder=folder)
        (folder / "recipe.toml").write_text(recipe)
        write_wikis(folder, pages)
        seconds, memory = run(folder)
        print(f"{pages} pages: {seconds:.0f} s; largest executor {memory:.2f} GB")
        for name, skip in ("all tasks", 0), ("but for first tasks", 1):
            found = spreads(folder / "events", skip)
            over = [
                f"{ratio:.1f} ({task:.1f} s, stage {n})" for ratio, task, n in found if ratio > 4
            ]
            print(
                f"  {name}: worst {found[-1][0]:.1f} times the median; of {len(found)} stages,",
                end=" ",
            )
            print(f"{len(over)} over 4: {', '.join(over)}", flush=True)


if __name__ == "__main__":
    main()
