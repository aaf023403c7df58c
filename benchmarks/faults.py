"""Seeded kills, damaged tables and a full disk in the demo, against an undisturbed run.

python benchmarks/faults.py --out runs/faults [--small-disk DIR]

DIR is an empty folder on a file system of about 100 MB that may be filled, such as a tmpfs.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import clusters
import outputs
import psutil

from xsrl_jobs.demo import sample

HANG_SECONDS = 900
TRIES = 5  # to strike a stage that is over in a moment


@dataclass
class Fault:
    name: str
    delay: float  # seconds into the stage, or after the log line that has `cue`
    strike: Callable[[psutil.Process], object]
    mend: Callable[[], object] = lambda: None
    cue: str = ""


def kill_driver(driver: psutil.Process) -> None:
    driver.kill()


def kill_one(*words: str) -> Callable[[psutil.Process], None]:
    """Kills the newest process that we started and whose command has these words, in order."""

    def strike(_: psutil.Process) -> None:
        for _ in range(600):  # it may still have to start
            ours = psutil.Process().children(recursive=True)
            commands = {p: "\0".join(p.as_dict(["cmdline"])["cmdline"] or ()) for p in ours}
            if found := [p for p, command in commands.items() if "\0".join(words) in command]:
                return max(found, key=psutil.Process.create_time).kill()
            time.sleep(0.1)
        raise LookupError(f"no process has {words}")

    return strike


kill_executor = kill_one("CoarseGrainedExecutorBackend")
kill_worker = kill_one("-m", "xsrl_train")


def damage(run: Path, stage: str, table: str, truncate: bool, _: psutil.Process) -> None:
    [pointer] = run.glob(f"stages/{stage}/*/current.json")
    file = min((pointer.parent / json.loads(pointer.read_text())["attempt"] / table).glob("part*"))
    os.truncate(file, file.stat().st_size // 2) if truncate else file.unlink()


def fill(ballast: Path, _: psutil.Process) -> None:
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def endure(command: list, run: Path, faults: dict[str, Fault], **options) -> list[dict]:
    """Run again and again until each stage has had its fault and a run ends well."""
    waiting, results, tries = dict(faults), [], Counter[str]()
    while True:
        struck, missed, status, message = _one_run(command, waiting, options)
        for stage in struck:
            waiting.pop(stage).mend()
            ending = message if status and stage == struck[-1] else "recovered"
            results.append({"stage": stage, "fault": faults[stage].name, "ending": ending})
        if missed:  # the stage ended first: forget it, and strike sooner
            next(run.glob(f"stages/{missed}/*/current.json")).unlink()
            waiting[missed].delay /= 2
            tries[missed] += 1
            assert tries[missed] < TRIES, f"{missed} always ends before its fault"
        elif not status:
            return results
        else:
            assert struck and message, f"status {status}, with no fault or no message: {message}"


def _one_run(command: list, faults: dict[str, Fault], options: dict) -> tuple:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    driver = psutil.Popen(command, **pipes, **options, start_new_session=True)
    struck, stage, missed, message, timer, hung = [], "", None, "", None, threading.Event()

    def strike(stage: str) -> None:
        faults[stage].strike(driver)
        struck.append(stage)

    def give_up() -> None:
        hung.set()
        os.killpg(driver.pid, signal.SIGKILL)

    (watchdog := threading.Timer(HANG_SECONDS, give_up)).start()
    for line in driver.stdout:  # ends only once no orphan is left holding the pipe
        message = line.strip() if line.startswith("xsrl: ") else message
        for record in outputs.records([line]):
            status = record.get("status")
            stage = record["stage"] if status == "running" else stage
            if status == "done" and timer:
                timer.cancel()
                timer.join()
                timer = None
                # A kill that came after the stage's last line does not count either.
                if stage not in struck or faults[stage].strike is kill_driver:
                    struck, missed = [s for s in struck if s != stage], stage
                    driver.kill()
            elif timer or missed or stage not in faults.keys() - struck:
                continue
            elif faults[stage].cue in record["message"]:
                (timer := threading.Timer(faults[stage].delay, strike, [stage])).start()
    watchdog.cancel()
    assert not hung.is_set(), f"{stage} hung"
    status = driver.wait()
    return struck, missed, status, "killed" if status == -signal.SIGKILL else message


def mixed_faults(run: Path, seconds: dict[str, float], draw: random.Random, can_fill: bool) -> dict:
    faults = {
        stage: Fault("kill -9 a training worker", draw.uniform(0, 1), kill_worker, cue="epoch 1")
        for stage in seconds
        if stage.startswith("train")
    }
    for stage, source, table in [
        ("align-de", "ingest-de", "pairs"),
        ("project-de", "label-de", "labels"),
        ("verify-sv", "link-sv", "sentences"),
        ("encode-sv", "transfer-sv", "train"),
    ]:
        truncate = stage.endswith("sv")
        name = "truncate a table" if truncate else "delete a table's file"
        faults[stage] = Fault(name, 0, partial(damage, run, source, table, truncate))
    ballast = run.parent / "ballast"
    for stage in ("ingest-de", "label-sv", "export-de", "train-sv") if can_fill else ():
        faults[stage] = Fault("fill the disk", 0.2, partial(fill, ballast), ballast.unlink)
    on_spark = "import", "extract", "link", "pair", "learn", "label", "transfer", "encode", "parse"
    for stage in sorted(s for s in seconds.keys() - faults.keys() if s.startswith(on_spark)):
        delay = draw.uniform(0, 0.9) * seconds[stage]
        faults[stage] = Fault("kill -9 an executor", delay, kill_executor)
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--small-disk", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    out, draw = options.out.resolve(), random.Random(options.seed)
    os.environ["OMP_NUM_THREADS"] = "1"
    xsrl = [sys.executable, "-m", "xsrl_jobs"]
    run = ["run", sample.write(str(out / "sample")), "--set", "cluster.workers=2", "--out"]
    subprocess.run([*xsrl, *run, out / "local"], check=True)
    stages = json.loads((out / "local/summary.json").read_text())["stages"]
    seconds = {name: stage["seconds"] for name, stage in stages.items()}

    def report(results: list[dict], folder: Path) -> None:
        print(*map(json.dumps, results), sep="\n")
        counts, differ = (
            Counter(r["fault"] for r in results),
            outputs.differences(out / "local", folder),
        )
        print(json.dumps({"faults": counts, "differ": differ}), flush=True)

    folder = out / "drivers"
    kills = {
        s: Fault("kill -9 the driver", draw.uniform(0, 0.9) * seconds[s], kill_driver)
        for s in stages
    }
    if not (folder / "summary.json").exists():  # this half is kept if the other is tried again
        report(endure([*xsrl, *run, folder], folder, kills), folder)

    folder = (options.small_disk or out).resolve() / "mixed"
    faults = mixed_faults(folder, seconds, draw, can_fill=bool(options.small_disk))
    with clusters.standalone(out / "cluster") as submit:
        python = "--conf", f"spark.pyspark.python={sys.executable}"
        command = [*submit, *python, clusters.SUBMIT, *run, folder]
        report(endure(command, folder, faults, env=clusters.environment()), folder)


if __name__ == "__main__":
    main()
