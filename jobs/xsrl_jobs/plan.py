"""The stages that a recipe calls for, in the order in which they run."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType
from typing import Any

from xsrl_core import storage
from xsrl_core.alignment import counts
from xsrl_core.errors import InputError
from xsrl_core.models import description
from xsrl_core.projection.project import default_density
from xsrl_core.settings import Architecture, Compact, LabellerSettings, Multilingual, Recipe, Target
from xsrl_jobs.stage import Encoder, Files, Stage
from xsrl_jobs.stages import (
    align,
    assemble,
    distil,
    encode,
    evaluate,
    export,
    filter,
    frames,
    import_,
    ingest,
    label,
    lexicon,
    project,
    reread,
    train,
    vectors,
)

# The chance above which a word gets a role, as chosen on dev sets. An encoder model is too sure
# of itself outside English, and a model that knows only projections is too shy.
_ENGLISH_THRESHOLD = 0.4
_THRESHOLDS = {"encoder": 0.55, "character": 0.3, "compact": 0.35}


@dataclass
class _Language:
    """A language, and the stages so far that its labellers are made from."""

    code: str
    settings: LabellerSettings
    only_verbal: bool = False
    text: Stage | None = None
    aligned: Stage | None = None
    dense: Stage | None = None
    bank: Stage | None = None
    lexicon: Stage | None = None

    @property
    def dev(self) -> Stage | Files:
        held_out = self.bank if self.code != "en" else None
        return Files.matching(*self.settings.dev) or held_out or Files()


class Plan:
    """Every input file is looked up here, so that a missing one stops a run before any work."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.stages: list[Stage] = []
        everyone = (recipe.english, *recipe.targets.values())
        self.held_out = Files.matching(*(f for own in everyone for f in (*own.dev, *own.test)))
        self.only_verbal = recipe.project.predicates == "verbal"

        # All input is read before anything is trained: that is where bad input shows.
        files = Files.matching(*recipe.frames)
        self.frames = self._add(frames, "en", files=files) if files else None
        files = Files.matching(*recipe.english.train, *recipe.english.labelled)
        self.imported = self._add(import_, "en", language="en", files=files) if files else None
        self.labelled = self.imported if recipe.english.labelled else None
        self.gold = self.imported if recipe.english.train else None
        targets = [self._pairs(code, target) for code, target in recipe.targets.items()]

        self.english: Stage | Files | None = None
        self.english_encoder: Stage | Files | None = None  # the same, if it can read any language
        self._english_labeller()
        for target in targets:
            if target.dense:
                self._bank(target)
        shared = self._multilingual([t for t in targets if self._wanted(t) != ["character"]])
        for target in targets:
            self._target_labellers(target, shared)

    def until(self, name: str | None) -> list[Stage]:
        """The stages up to the last one with this name (`align-de`) or of this kind (`align`)."""
        if name is None:
            return self.stages
        ends = [n for n, stage in enumerate(self.stages, 1) if name in (stage.name, stage.kind)]
        if not ends:
            names = ", ".join(stage.name for stage in self.stages)
            raise InputError(f"--until {name}: no such stage. This recipe has: {names}.")
        return self.stages[: ends[-1]]

    def _add(self, module: ModuleType, subject: str, /, **arguments: Any) -> Stage:
        """The stage of this kind and subject: two labellers may ask for the same vectors."""
        new = Stage(module, subject, **arguments)
        if all(stage.name != new.name for stage in self.stages):
            self.stages.append(new)
        return next(stage for stage in self.stages if stage.name == new.name)

    def _wanted(self, target: _Language) -> list[Architecture]:
        return self.recipe.targets[target.code].labellers

    def _pairs(self, code: str, target: Target) -> _Language:
        language = _Language(code, target, self.only_verbal)
        if not target.has_text:
            return language
        corpora, links = _corpora(code, target)
        language.text = self._add(
            ingest,
            code,
            language=code,
            corpora=corpora,
            links=links,
            tokenized=target.tokenized,
            script=target.script,
            held_out=self.held_out,
            labelled=self.labelled,
            settings=self.recipe.ingest,
        )
        language.aligned = self._add(
            align,
            code,
            pairs=language.text,
            has_links=bool(target.links),
            saved=Files.matching(target.aligner and storage.join(target.aligner, counts.FILE)),
            settings=self.recipe.align,
        )
        language.dense = self._add(
            filter,
            code,
            language=code,
            aligned=language.aligned,
            density=default_density(code) if target.density is None else target.density,
            sentences=target.sentences,
        )
        return language

    def _english_labeller(self) -> None:
        settings = self.recipe.english
        english = _Language("en", settings, text=self.gold, bank=self.gold)
        architecture: Architecture = settings.labeller
        if settings.model:
            architecture = description.Description.read(settings.model).architecture
            self.english = Files.matching(storage.join(settings.model, description.FILE))
            self._evaluate("en", english, self.english)
        elif self.gold:
            if architecture == "encoder":
                network = self._train_encoder("en", [english], [None], settings)
            else:
                network = self._train_on_vectors("en", english, self.gold, settings)
            english.lexicon = self._add(
                lexicon, "en", english=[self.gold], frames=self.frames, only_verbal=False
            )
            self.english = self._finish("en", english, network, _ENGLISH_THRESHOLD)
        if architecture == "encoder":
            self.english_encoder = self.english

    def _bank(self, target: _Language) -> None:
        code, pairs = target.code, target.dense
        labels = self._add(label, code, pairs=pairs, model=self.english, labelled=self.labelled)
        settings, readings = self.recipe.project, None
        # A character model alone is the choice for a language that the encoder cannot read.
        if settings.reconcile and self.english_encoder and self._wanted(target) != ["character"]:
            readings = self._add(
                reread, code, pairs=pairs, model=self.english_encoder, only_verbal=self.only_verbal
            )
        target.bank = self._add(
            project,
            code,
            language=code,
            pairs=pairs,
            labels=labels,
            readings=readings,
            settings=settings,
        )
        self._add(export, code, propositions=target.bank)
        target.lexicon = self._add(
            lexicon,
            code,
            english=[labels, self.gold] if self.gold else [labels],
            frames=self.frames,
            only_verbal=self.only_verbal,
            bank=target.bank,
            aligned=target.aligned,
        )

    def _multilingual(self, targets: list[_Language]) -> Stage | Files | None:
        """One network for all that want an encoder. With no projections, it is the English one."""
        settings, sources = self.recipe.multilingual, [t for t in targets if t.bank]
        if not sources:
            if targets and not self.english_encoder:
                raise InputError(
                    f"targets.{targets[0].code} has no pairs, and there is no encoder model to "
                    "serve it. Give it pairs, or make the English labeller an encoder model."
                )
            return self.english_encoder
        limits = [settings.sentences] * len(sources)
        if self.gold and settings.english_sentences:
            sources.append(_Language("en", LabellerSettings(), bank=self.gold))
            limits.append(settings.english_sentences)
        return self._train_encoder("multilingual", sources, limits, settings)

    def _target_labellers(self, target: _Language, shared: Stage | Files | None) -> None:
        """The first that is wanted is `LANG`, and any other is `LANG-ARCHITECTURE`."""
        code, wanted = target.code, self._wanted(target)

        def name(architecture: Architecture) -> str:
            return code if architecture == wanted[0] else f"{code}-{architecture}"

        if wanted != ["character"]:
            teacher = self._finish(
                name("encoder"), target, shared, _THRESHOLDS["encoder"], self.english_encoder
            )
        if "character" in wanted:
            network = self._train_on_vectors(
                name("character"), target, target.bank, target.settings
            )
            self._finish(name("character"), target, network, _THRESHOLDS["character"])
        if "compact" in wanted:
            compact = self.recipe.targets[code].compact
            labels = self._add(
                distil,
                code,
                language=code,
                teacher=teacher,
                pairs=target.text,
                text=Files.matching(*compact.text),
                held_out=self.held_out,
                sentences=compact.sentences,
                dev_share=self.recipe.project.dev_share,
            )
            network = self._train_on_vectors(name("compact"), target, labels, compact)
            self._finish(name("compact"), target, network, _THRESHOLDS["compact"])

    def _train_encoder(
        self,
        name: str,
        sources: list[_Language],
        limits: list[int | None],
        settings: LabellerSettings | Multilingual,
    ) -> Stage:
        """It goes on from the English encoder model, once there is one."""
        start = self.english_encoder
        origin = {"model": start, "encoder": None if start else Encoder(self.recipe.encoder)}
        encoded = self._add(
            encode,
            name,
            propositions=[source.bank for source in sources],
            limits=limits,
            only_verbal=sources[0].only_verbal,
            settings=settings.encode,
            seed=self.recipe.seed,
            **origin,
        )
        return self._train(name, encoded, sources, settings, **origin)

    def _train_on_vectors(
        self,
        name: str,
        language: _Language,
        labels: Stage | None,
        settings: LabellerSettings | Compact,
    ) -> Stage:
        own, seed = language.settings.vectors, self.recipe.seed
        fixed = self._add(
            vectors,
            language.code,
            language=language.code,
            settings=own,
            file=Files.matching(own.file),
            corpus=language.text,
            text=Files.matching(*own.text),
            pairs=Files.matching(*own.pairs),
            seed=seed,
        )
        encoded = self._add(
            encode, name, propositions=[labels], settings=settings.encode, seed=seed
        )
        return self._train(
            name, encoded, [language], settings, vectors=fixed, network=settings.network
        )

    def _train(
        self,
        name: str,
        encoded: Stage,
        languages: list[_Language],
        settings: LabellerSettings | Multilingual | Compact,
        **origin: Any,
    ) -> Stage:
        return self._add(
            train,
            name,
            encoded=encoded,
            dev=[language.dev for language in languages],
            training=settings.training,
            seed=self.recipe.seed,
            **origin,
        )

    def _finish(
        self,
        name: str,
        language: _Language,
        network: Stage | Files | None,
        threshold: float,
        english_only: Stage | Files | None = None,
    ) -> Stage:
        settings = language.settings
        roles = settings.roles if isinstance(settings, Target) else "all"
        model = self._add(
            assemble,
            name,
            language=language.code,
            network=network,
            lexicon=language.lexicon,
            frames=self.frames,
            roles=None if roles == "all" else language.dev if roles == "dev" else roles,
            role_threshold=settings.role_threshold or threshold,
            only_verbal=language.only_verbal,
        )
        self._evaluate(name, language, model, lexicon=language.lexicon, english_only=english_only)
        return model

    def _evaluate(
        self, name: str, language: _Language, model: Stage | Files, **baselines: Any
    ) -> None:
        dev, test = language.dev, Files.matching(*language.settings.test)
        if dev or test:
            self._add(evaluate, name, model=model, dev=dev, test=test, **baselines)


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
