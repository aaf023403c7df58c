"""The stages that a recipe calls for, in the order in which they run."""

from __future__ import annotations

from xsrl_core.settings import Recipe
from xsrl_jobs.plan import banks, parallel, wikipedia
from xsrl_jobs.plan.draft import Draft, Language
from xsrl_jobs.plan.labellers import Labellers
from xsrl_jobs.stage import Stage


def stages(recipe: Recipe, until: str | None = None) -> list[Stage]:
    """Every input file is looked up here, so that a missing one stops a run before any work."""
    draft = Draft(recipe)
    targets = [
        Language(code, own, only_verbal=draft.only_verbal and not own.train)
        for code, own in recipe.targets.items()
    ]
    # All input is read before anything is trained: that is where bad input shows.
    for target in targets:
        banks.add_gold(draft, target)
        parallel.add_pairs(draft, target)
    wikipedia.add_pairs(draft, targets)

    labellers = Labellers(draft)
    labellers.add_english()
    for target in targets:
        banks.add(draft, target)
    labellers.add_targets(targets)
    return draft.until(until)
