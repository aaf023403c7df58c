"""The stages that a recipe calls for, in the order in which they run."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from xsrl_core import storage
from xsrl_core.alignment import counts
from xsrl_core.errors import InputError
from xsrl_core.projection.project import default_density
from xsrl_core.settings import Labeller, Recipe, Target
from xsrl_jobs.stage import Files, Stage
from xsrl_jobs.stages import (
    align,
    encode,
    evaluate,
    export,
    filter,
    import_,
    ingest,
    label,
    project,
    train,
    vectors,
)


class Plan:
    """Every input file is looked up here, so that a missing one stops a run before any work."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.stages: list[Stage] = []
        english = recipe.english
        imported = None
        if files := Files.matching(*english.train, *english.labelled):
            imported = self._add(import_, "en", language="en", files=files)
        labelled = imported if english.labelled else None

        # All parallel text is read before anything is trained: that is where bad input shows.
        dense = {code: self._dense_pairs(code, t, labelled) for code, t in recipe.targets.items()}
        model: Stage | Files | None = None
        if english.model:
            model = Files.matching(storage.join(english.model, "model.json"))
            self._evaluate("en", english, model, Files.matching(*english.dev))
        elif imported and english.train:
            model = self._labeller("en", english, imported, imported, Files.matching(*english.dev))

        for code, target in recipe.targets.items():
            ingested, pairs = dense[code]
            labels = self._add(label, code, pairs=pairs, model=model, labelled=labelled)
            bank = self._add(
                project, code, language=code, pairs=pairs, labels=labels, settings=recipe.project
            )
            self._add(export, code, propositions=bank)
            self._labeller(code, target, bank, ingested, Files.matching(*target.dev) or bank)

    def until(self, name: str | None) -> list[Stage]:
        """The stages up to the last one with this name (`align-de`) or of this kind (`align`)."""
        if name is None:
            return self.stages
        ends = [n for n, stage in enumerate(self.stages, 1) if name in (stage.name, stage.kind)]
        if not ends:
            names = ", ".join(stage.name for stage in self.stages)
            raise InputError(f"--until {name}: no such stage. This recipe has: {names}.")
        return self.stages[: ends[-1]]

    def _add(self, module: ModuleType, code: str, /, **arguments: Any) -> Stage:
        self.stages.append(Stage(module, code, **arguments))
        return self.stages[-1]

    def _dense_pairs(
        self, code: str, target: Target, labelled: Stage | None
    ) -> tuple[Stage, Stage]:
        recipe = self.recipe
        corpora, links = _corpora(code, target)
        everyone = (recipe.english, *recipe.targets.values())
        ingested = self._add(
            ingest,
            code,
            language=code,
            corpora=corpora,
            links=links,
            tokenized=target.tokenized,
            script=target.script,
            held_out=Files.matching(*(f for own in everyone for f in (*own.dev, *own.test))),
            labelled=labelled,
            settings=recipe.ingest,
        )
        saved = target.aligner and storage.join(target.aligner, counts.FILE)
        aligned = self._add(
            align,
            code,
            pairs=ingested,
            has_links=bool(target.links),
            saved=Files.matching(saved),
            settings=recipe.align,
        )
        density = default_density(code) if target.density is None else target.density
        return ingested, self._add(filter, code, language=code, aligned=aligned, density=density)

    def _labeller(
        self, code: str, settings: Labeller, propositions: Stage, text: Stage, dev: Stage | Files
    ) -> Stage:
        seed = self.recipe.seed
        fixed = self._add(
            vectors,
            code,
            language=code,
            settings=settings.vectors,
            file=Files.matching(settings.vectors.file),
            corpus=text,
            text=Files.matching(*settings.vectors.text),
            pairs=Files.matching(*settings.vectors.pairs),
            seed=seed,
        )
        limited = isinstance(settings, Target) and settings.roles == "dev"
        encoded = self._add(
            encode,
            code,
            propositions=propositions,
            roles_of=dev if limited else Files(),
            settings=settings.encode,
            seed=seed,
        )
        model = self._add(
            train,
            code,
            language=code,
            encoded=encoded,
            vectors=fixed,
            dev=dev,
            network=settings.network,
            training=settings.training,
            seed=seed,
        )
        self._evaluate(code, settings, model, dev)
        return model

    def _evaluate(
        self, code: str, settings: Labeller, model: Stage | Files, dev: Stage | Files
    ) -> None:
        if dev or settings.test:
            self._add(evaluate, code, model=model, dev=dev, test=Files.matching(*settings.test))


def _corpora(code: str, target: Target) -> tuple[list[Files], list[Files]]:
    """Each corpus's one or two text files, and its link files, matched in sorted order."""

    def one_each(setting: str, wanted: int, of: str) -> Files:
        files = Files.matching(*getattr(target, setting))
        if files and len(files) != wanted:
            raise InputError(
                f"targets.{code}.{setting} names {len(files)} files, but there are {wanted} {of}. "
                "Give one for each."
            )
        return files

    english = Files.matching(*target.english)
    translations = one_each("translation", len(english), "English files")
    corpora = [Files([file]) for file in Files.matching(*target.pairs)]
    corpora += [Files(sides) for sides in zip(english, translations, strict=True)]
    directions = [one_each(name, len(corpora), "corpora") for name in ("links", "reverse_links")]
    return corpora, [Files(d[n] for d in directions if d) for n in range(len(corpora))]
