"""Running or resuming a recipe in a run folder."""

from __future__ import annotations

import json
import sys
from typing import Any

from xsrl_core import storage
from xsrl_core.errors import InputError
from xsrl_core.settings import Recipe
from xsrl_jobs import plan, report
from xsrl_jobs.spark import Spark
from xsrl_jobs.stage import Stage
from xsrl_train import workers

FORMAT = 1
MARKER = "xsrl.json"
# What a stage of each kind leaves at a fixed place: its own subfolder, and where that goes.
PUBLISHED = {
    "align": ("aligner", "aligners"),
    "request": ("text", "to-parse"),
    "verbs": ("lexicon", "lexicons"),
    "export": ("propbank", "propbank"),
    "assemble": ("model", "models"),
}
_OUR_NAMES = (
    *("stages", "store", "summary.json", "report.html", "sample"),
    *(folder for _, folder in PUBLISHED.values()),
)


def run(recipe: Recipe, folder: str, until: str | None = None) -> dict[str, Any]:
    """Run the stages that have no output yet, and return the summary."""
    folder = storage.absolute(folder)
    stages = plan.stages(recipe, until)
    pending = [stage for stage in stages if not stage.find(folder)]
    if any(stage.kind == "train" for stage in pending):
        workers.check(recipe.cluster.workers)
    for name in {stage.arguments.get("encoder") for stage in pending} - {None}:
        from xsrl_core.models import pretrained

        pretrained.configuration(str(name))  # a wrong name must not wait for hours of alignment
    claim(folder)
    spark, store = Spark(recipe.cluster), recipe.store or storage.join(folder, "store")
    for number, stage in enumerate(stages, 1):
        status = "running" if stage in pending else "up to date"
        print(f"[{number}/{len(stages)}] {stage.name}: {status}", file=sys.stderr, flush=True)
        if stage in pending:
            print(f"  {report.outcome(stage.run(folder, store, spark).figures)}", file=sys.stderr)
        _publish(stage, folder)

    summary = report.summarize(recipe, stages, folder)
    _update(storage.join(folder, "summary.json"), json.dumps(summary, indent=1) + "\n")
    _update(storage.join(folder, "report.html"), report.html(summary))
    return summary


def dry_run(recipe: Recipe, folder: str, until: str | None = None) -> list[str]:
    """What a run would do. Nothing is written."""
    folder = storage.absolute(folder)
    return [
        f"{'reuse' if s.find(folder) else 'run  '} {s.name}" for s in plan.stages(recipe, until)
    ]


def claim(folder: str) -> None:
    """Mark a folder as a run's, unless that would put someone else's files in harm's way."""
    marker = storage.join(folder, MARKER)
    if storage.exists(marker):
        storage.check_format(marker, storage.read_json(marker).get("format"), FORMAT)
        return
    if storage.exists(folder) and not storage.is_folder(folder):
        raise InputError(f"{folder}: a file, not a folder. Choose another output folder.")
    for path in (storage.join(folder, name) for name in _OUR_NAMES):
        if storage.exists(path):
            raise InputError(f"{path}: xsrl did not write this. Choose another output folder.")
    storage.write_json(marker, {"format": FORMAT})


def _publish(stage: Stage, folder: str) -> None:
    if stage.output and stage.kind in PUBLISHED:
        part, place = PUBLISHED[stage.kind]
        if stage.output.table(part):
            stage.output.publish(part, storage.join(folder, place, stage.subject))


def _update(path: str, text: str) -> None:
    if not storage.exists(path) or storage.read_bytes(path) != text.encode():
        storage.write_bytes(path, text.encode())
