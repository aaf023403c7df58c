"""Running or resuming a recipe in a run folder, which other runs may be using too."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xsrl_core import log, storage
from xsrl_core.errors import RunError
from xsrl_core.manifest import Output
from xsrl_core.settings import Recipe
from xsrl_jobs import cleaning, gate, leases, plan, report, run_folder
from xsrl_jobs.spark import Spark
from xsrl_jobs.stage import Stage
from xsrl_train import workers


def run(recipe: Recipe, folder: str, until: str | None = None, source: str = "") -> dict[str, Any]:
    """Run the stages that have no output yet, and return the summary.

    `source` names the recipe: what the last run of each one uses is safe from `xsrl clean`.
    """
    runner = Runner(recipe, folder, source)
    stages = plan.until(runner.planned, until)
    with runner.running(stages):
        held_back = [s.subject for s in stages if s.kind == "assemble" and runner.rival(s)]
        summary = report.summarize(recipe, stages, runner.folder, held_back)
        with leases.holding(runner.folder, "summary"):
            run_folder.update(
                runner.folder, run_folder.SUMMARY, json.dumps(summary, indent=1) + "\n"
            )
            run_folder.update(runner.folder, run_folder.REPORT, report.html(summary))
    if held_back and recipe.gate.fail:
        raise RunError(f"the gate held back the new model of {', '.join(held_back)}.")
    return summary


def run_stage(recipe: Recipe, folder: str, name: str, source: str = "") -> None:
    """Run one stage, and any that it needs and that has no output."""
    runner = Runner(recipe, folder, source)
    with runner.running(plan.leading_to(runner.planned, name)):
        pass


def dry_run(recipe: Recipe, folder: str, until: str | None, stage: str | None) -> list[str]:
    """What a run would do. Nothing is written."""
    folder, planned = storage.absolute(folder), plan.stages(recipe)
    stages = plan.leading_to(planned, stage) if stage else plan.until(planned, until)
    return [f"{'reuse' if s.find(folder) else 'run  '} {s.name}" for s in stages]


class Runner:
    def __init__(self, recipe: Recipe, folder: str, source: str) -> None:
        self.recipe, self.folder, self.source = recipe, storage.absolute(folder), source
        self.planned = plan.stages(recipe)
        self.store = recipe.store or storage.join(self.folder, "store")
        self.spark = Spark(recipe.cluster, shared=[self.folder, self.store])

    @contextmanager
    def running(self, stages: list[Stage]) -> Iterator[None]:
        """Within it, the stages are done and their outputs cannot be cleaned away."""
        self._check([stage for stage in stages if not stage.find(self.folder)])
        run_folder.claim(self.folder)
        with leases.holding(self.folder, "run", rival="clean"):
            cleaning.record_uses(self.folder, self.source, self.planned)
            for number, stage in enumerate(stages, 1):
                self._complete(stage, f"[{number}/{len(stages)}] ")
                self._publish(stage)
            yield

    def rival(self, stage: Stage) -> Output | None:
        return run_folder.rival(stage, self.folder)

    def _check(self, pending: list[Stage]) -> None:
        """A wrong setting must not wait for hours of alignment."""
        if any(stage.kind == "train" for stage in pending):
            workers.check(self.recipe.cluster)
        for name in {stage.arguments.get("encoder") for stage in pending} - {None}:
            from xsrl_core.models import pretrained

            pretrained.configuration(str(name))

    def _complete(self, stage: Stage, count: str = "") -> Output:
        if not stage.find(self.folder):
            with leases.holding(self.folder, f"{stage.name}-{stage.fingerprint}"):
                if not stage.find(self.folder):  # another run may have made it meanwhile
                    log.say(f"{count}{stage.name}: running", stage=stage.name, status="running")
                    output = stage.run(self.folder, self.store, self.spark)
                    told = {key: output.figures.get(key) for key in ("rows", "dropped", "seconds")}
                    outcome = f"  {report.outcome(output.figures)}"
                    log.say(outcome, "info", stage=stage.name, status="done", **told)
                    return output
        assert stage.output is not None
        log.say(f"{count}{stage.name}: up to date", stage=stage.name, status="reused")
        return stage.output

    def _publish(self, stage: Stage) -> None:
        """A model that has a rival waits for its evaluation, and then for the gate."""
        made = stage.arguments["model"] if stage.kind == "evaluate" else stage
        if not (isinstance(made, Stage) and made.kind in run_folder.PUBLISHED):
            return
        margin = self.recipe.gate.margin
        is_judged = margin < gate.OPEN and any(
            s.kind == "evaluate" and s.arguments["model"] is made for s in self.planned
        )
        with leases.holding(self.folder, f"publish-{made.name}"):
            current = self.rival(made) if is_judged else None
            if not current or (
                stage is not made and gate.admits(stage, current, margin, self._complete)
            ):
                run_folder.publish(made, self.folder)
