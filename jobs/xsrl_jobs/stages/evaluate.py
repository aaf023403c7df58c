"""Evaluate: score a model on dev and test data, with and without gold predicates and senses."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from xsrl_core import storage
from xsrl_core.corpus import formats
from xsrl_core.manifest import Output
from xsrl_core.scoring.scorer import score
from xsrl_jobs.stage import Attempt, Figures, Files
from xsrl_jobs.stages.train import dev_files, model_folder

VERSION = 1

MAX_HELD_OUT_SENTENCES = 5000


def run(attempt: Attempt, model: Output | Files, dev: Output | Files, test: Files) -> Figures:
    from xsrl_core.models import folder
    from xsrl_core.models.labeller import Given, label_entries

    labeller, _ = folder.load(model_folder(model))
    conditions: dict[str, Given] = {
        "gold_senses": "senses",
        "automatic_senses": "predicates",
        "end_to_end": None,
    }
    is_gold = isinstance(dev, Files)
    splits = {
        "dev" if is_gold else "held_out_projections": (dev_files(dev), is_gold),
        "test": (list(test), True),
    }
    scores: Figures = {}
    rows = 0
    for split, (files, whole) in splits.items():
        stream = (entry for file in files for entry in formats.read(file))
        entries = list(islice(stream, None if whole else MAX_HELD_OUT_SENTENCES))
        if not entries:
            continue
        gold = [entry.sentence for entry in entries]
        rows += len(gold)
        scores[split] = {}
        for condition, given in conditions.items():
            answers = list(label_entries(labeller, entries, given))
            with storage.writing(attempt.path(f"{split}-{condition}.conllup")) as file:
                formats.write(answers, file, formats.named("conllup"))
            scores[split][condition] = score(zip(gold, (a.sentence for a in answers), strict=True))
        bare = (
            replace(s, predicates=[replace(p, arguments=[]) for p in s.predicates]) for s in gold
        )
        scores[split]["no_arguments"] = score(zip(gold, bare, strict=True))
    return {"rows": rows, "scores": scores}
