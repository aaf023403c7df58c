"""The stages that train, assemble and evaluate each language's labellers."""

from __future__ import annotations

from typing import Any

from xsrl_core import storage
from xsrl_core.errors import InputError
from xsrl_core.models import description
from xsrl_core.settings import Architecture, Compact, LabellerSettings, Multilingual, Target
from xsrl_jobs.plan import wikipedia
from xsrl_jobs.plan.draft import Draft, Language
from xsrl_jobs.stage import Encoder, Files, Stage
from xsrl_jobs.stages import assemble, distil, encode, evaluate, lexicon, train, vectors

# The chance above which a word gets a role, as chosen on dev sets. An encoder model is too sure
# of itself outside English, and a model that knows only projections is too shy.
_ENGLISH_THRESHOLD = 0.4
_THRESHOLDS = {"encoder": 0.55, "character": 0.3, "compact": 0.35}
# A network that starts from nothing needs this many, however small its bank.
_LEAST_STEPS = 500


class Labellers:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.recipe = draft, draft.recipe

    def add_english(self) -> None:
        settings = self.recipe.english
        english = Language("en", settings, bank=self.draft.gold)
        architecture: Architecture = settings.labeller
        if settings.model:
            architecture = description.Description.read(settings.model).architecture
            self.draft.english = Files.matching(storage.join(settings.model, description.FILE))
            self._evaluate("en", english, self.draft.english)
        elif self.draft.gold:
            if architecture == "encoder":
                network = self._train_encoder("en", [english], [None], settings)
            else:
                network = self._train_on_vectors("en", english, self.draft.gold, settings)
            english.lexicon = self.draft.add(
                lexicon,
                "en",
                english=[self.draft.gold],
                frames=self.draft.frames,
                only_verbal=False,
            )
            self.draft.english = self._finish("en", english, network, _ENGLISH_THRESHOLD)
        if architecture == "encoder":
            self.draft.english_encoder = self.draft.english

    def add_targets(self, targets: list[Language]) -> None:
        shared = self._multilingual([t for t in targets if self._wanted(t) != ["character"]])
        for target in targets:
            self._target_labellers(target, shared)

    def _wanted(self, target: Language) -> list[Architecture]:
        return self.recipe.targets[target.code].labellers

    def _multilingual(self, targets: list[Language]) -> Stage | Files | None:
        """One network for all that want an encoder. With no projections, it is the English one."""
        settings, sources = self.recipe.multilingual, [t for t in targets if t.bank]
        if not sources:
            if targets and not self.draft.english_encoder:
                raise InputError(
                    f"targets.{targets[0].code} has no pairs, and there is no encoder model to "
                    "serve it. Give it pairs, or make the English labeller an encoder model."
                )
            return self.draft.english_encoder
        limits = [settings.sentences] * len(sources)
        if self.draft.gold and settings.english_sentences:
            sources.append(Language("en", LabellerSettings(), bank=self.draft.gold))
            limits.append(settings.english_sentences)
        return self._train_encoder("multilingual", sources, limits, settings)

    def _target_labellers(self, target: Language, shared: Stage | Files | None) -> None:
        """The first that is wanted is `LANG`, and any other is `LANG-ARCHITECTURE`."""
        code, wanted = target.code, self._wanted(target)

        def name(architecture: Architecture) -> str:
            return code if architecture == wanted[0] else f"{code}-{architecture}"

        if wanted != ["character"]:
            teacher = self._finish(
                name("encoder"), target, shared, _THRESHOLDS["encoder"], self.draft.english_encoder
            )
        if "character" in wanted:
            network = self._train_on_vectors(
                name("character"), target, target.bank, target.settings
            )
            self._finish(name("character"), target, network, _THRESHOLDS["character"])
        if "compact" in wanted:
            compact = self.recipe.targets[code].compact
            labels = self.draft.add(
                distil,
                code,
                language=code,
                teacher=teacher,
                corpora=target.corpora,
                text=Files.matching(*compact.text),
                held_out=self.draft.held_out,
                sentences=compact.sentences,
                dev_share=self.recipe.project.dev_share,
            )
            network = self._train_on_vectors(name("compact"), target, labels, compact)
            self._finish(name("compact"), target, network, _THRESHOLDS["compact"])

    def _train_encoder(
        self,
        name: str,
        sources: list[Language],
        limits: list[int | None],
        settings: LabellerSettings | Multilingual,
    ) -> Stage:
        """It goes on from the English encoder model, once there is one."""
        start = self.draft.english_encoder
        origin = {"model": start, "encoder": None if start else Encoder(self.recipe.encoder)}
        encoded = self.draft.add(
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
        language: Language,
        labels: Stage | None,
        settings: LabellerSettings | Compact,
    ) -> Stage:
        own, seed = language.settings.vectors, self.recipe.seed
        fixed = self.draft.add(
            vectors,
            language.code,
            language=language.code,
            settings=own,
            file=Files.matching(own.file),
            corpora=language.corpora
            if own.corpus == "all" and language.corpora
            else [language.bank],
            wikipedia=wikipedia.add_text(self.draft, language.code, language.settings),
            text=Files.matching(*own.text),
            pairs=Files.matching(*own.pairs),
            seed=seed,
        )
        encoded = self.draft.add(
            encode, name, propositions=[labels], settings=settings.encode, seed=seed
        )
        steps = 0 if "epochs" in settings.training.model_fields_set else _LEAST_STEPS
        origin = {"vectors": fixed, "network": settings.network, "least_steps": steps}
        return self._train(name, encoded, [language], settings, **origin)

    def _train(
        self,
        name: str,
        encoded: Stage,
        languages: list[Language],
        settings: LabellerSettings | Multilingual | Compact,
        **origin: Any,
    ) -> Stage:
        return self.draft.add(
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
        language: Language,
        network: Stage | Files | None,
        threshold: float,
        english_only: Stage | Files | None = None,
    ) -> Stage:
        settings = language.settings
        roles = settings.roles if isinstance(settings, Target) else "all"
        model = self.draft.add(
            assemble,
            name,
            language=language.code,
            network=network,
            lexicon=language.lexicon,
            frames=self.draft.frames,
            roles=None if roles == "all" else language.dev if roles == "dev" else roles,
            role_threshold=settings.role_threshold or threshold,
            only_verbal=language.only_verbal,
        )
        self._evaluate(name, language, model, lexicon=language.lexicon, english_only=english_only)
        return model

    def _evaluate(
        self, name: str, language: Language, model: Stage | Files, **baselines: Any
    ) -> None:
        dev, test = language.dev, Files.matching(*language.settings.test)
        if dev or test:
            self.draft.add(evaluate, name, model=model, dev=dev, test=test, **baselines)
