"""The quality gate: a new model takes the current one's place only if it is not much worse."""

from __future__ import annotations

from collections.abc import Callable

from xsrl_core import log, storage
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_core.models import description
from xsrl_jobs.stage import Annotated, Files, Stage, model_folder
from xsrl_jobs.stages import evaluate

OPEN = 100  # a margin that no score can fall by


def admits(
    evaluation: Stage, current: Output, margin: float, complete: Callable[[Stage], Output]
) -> bool:
    """The current model is scored anew, as the dev set may have changed since it was made."""
    assert evaluation.output is not None
    model = Files([storage.join(current.folder, description.FILE)])
    challenger = storage.join(model_folder(evaluation.arguments["model"].output), description.FILE)
    new = _dev_score(evaluation.output)
    if new is None or storage.read_bytes(model[0]) == storage.read_bytes(challenger):
        return True
    same_test = {name: evaluation.arguments[name] for name in ("dev", "parser")}
    stage = Stage(
        evaluate, f"{evaluation.subject}-current", model=model, test=Annotated(), **same_test
    )
    try:
        old = _dev_score(complete(stage))
    except InputError as error:
        raise InputError(
            f"{current.folder} cannot be compared with the new model: {error} "
            f"Or replace it unjudged, with --set gate.margin={OPEN}."
        ) from None
    if old is None or old - new <= margin:
        return True
    log.say(
        f"{current.folder} stays: the new model's dev F1 is {new:.2f} against its {old:.2f}, "
        f"a fall of more than gate.margin ({margin:g})",
        "warning",
        held_back=evaluation.subject,
        dev_f1=new,
        current_dev_f1=old,
    )
    return False


def _dev_score(evaluation: Output) -> float | None:
    splits = evaluation.figures["scores"]
    dev = splits.get("dev") or splits.get("held_out_projections")
    return dev and dev["end_to_end"]["conll09"]["labelled"]["f1"]
