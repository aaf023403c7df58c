"""Train: hand the encoded rows to the training workers."""

from __future__ import annotations

import sys

from xsrl_core import storage
from xsrl_core.manifest import Output
from xsrl_core.settings import Network, Training
from xsrl_jobs.stage import Attempt, Figures, Files
from xsrl_jobs.stages.encode import VOCABULARY
from xsrl_jobs.stages.vectors import FILE as VECTORS
from xsrl_train import workers
from xsrl_train.job import RESULT, Job

VERSION = 1


def model_folder(model: Output | Files) -> str:
    """The folder of a model that this run trained, or of one given by its description."""
    return model.path("model") if isinstance(model, Output) else model[0].rpartition("/")[0]


def dev_files(dev: Output | Files) -> list[str]:
    """Gold files, or the projections that were held out for want of them."""
    return dev.table("dev") if isinstance(dev, Output) else list(dev)


def run(
    attempt: Attempt,
    language: str,
    encoded: Output,
    vectors: Output,
    dev: Output | Files,
    network: Network,
    training: Training,
    seed: int,
) -> Figures:
    job = Job(
        language=language,
        rows=encoded.table("rows"),
        steps_per_epoch=encoded.figures["steps"],
        vocabulary=encoded.path(VOCABULARY),
        vectors=vectors.path(VECTORS),
        dev=dev_files(dev),
        network=network,
        training=training,
        seed=seed,
        out=attempt.folder,
        # Beside the attempts, so that the next one finds it.
        checkpoint=storage.join(attempt.home, "checkpoint.safetensors"),
        progress_bars=sys.stderr.isatty(),
    )
    storage.write_json(attempt.path("job.json"), job.model_dump())
    attempt.spark.release()
    workers.train(attempt.path("job.json"), attempt.spark.settings.workers)
    figures = {name: encoded.figures[name] for name in ("rows", "roles_limited_to")}
    return figures | storage.read_json(attempt.path(RESULT))
