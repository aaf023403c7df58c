"""The stages from a target's pairs to its proposition bank, by either route or both."""

from __future__ import annotations

from xsrl_jobs.plan.draft import Draft, Language
from xsrl_jobs.stage import Stage
from xsrl_jobs.stages import export, label, lexicon, merge, project, reread, transfer, verbs


def add(draft: Draft, target: Language) -> None:
    code = target.code
    routes = [_projected(draft, code, target.dense)] if target.dense else []
    if target.paired:
        routes.append(_transferred(draft, code, target.paired, is_alone=not routes))
    if not routes:
        return
    target.bank = draft.add(merge, code, banks=routes) if len(routes) > 1 else routes[0]
    draft.add(export, code, propositions=target.bank)
    labels = [route.arguments["labels"] for route in routes]
    target.lexicon = draft.add(
        lexicon,
        code,
        english=[*labels, draft.gold] if draft.gold else labels,
        frames=draft.frames,
        only_verbal=draft.only_verbal,
        bank=target.bank,
        aligned=[pairs for pairs in (target.aligned, target.paired) if pairs],
    )


def _projected(draft: Draft, code: str, pairs: Stage) -> Stage:
    return draft.add(
        project,
        code,
        language=code,
        pairs=pairs,
        labels=draft.add(label, code, pairs=pairs, model=draft.english, labelled=draft.labelled),
        readings=_readings(draft, code, code, pairs),
        settings=draft.recipe.project,
    )


def _transferred(draft: Draft, code: str, pairs: Stage, is_alone: bool) -> Stage:
    recipe, name = draft.recipe, code if is_alone else f"{code}-wikipedia"
    labels = draft.add(label, name, pairs=pairs, model=draft.english, labelled=None)
    inputs = {"pairs": pairs, "labels": labels, "pairing": recipe.pair}
    share = recipe.transfer.verb_share
    return draft.add(
        transfer,
        code,
        language=code,
        verbs=draft.add(verbs, code, frames=draft.frames, share=share, **inputs),
        readings=_readings(draft, code, name, pairs),
        settings=recipe.transfer,
        **inputs,
    )


def _readings(draft: Draft, code: str, name: str, pairs: Stage) -> Stage | None:
    # A character model alone is the choice for a language that the encoder cannot read.
    is_readable = draft.english_encoder and draft.recipe.targets[code].labellers != ["character"]
    if not (draft.recipe.project.reconcile and is_readable):
        return None
    model = draft.english_encoder
    return draft.add(reread, name, pairs=pairs, model=model, only_verbal=draft.only_verbal)
