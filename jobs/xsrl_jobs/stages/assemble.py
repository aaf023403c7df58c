"""Assemble: a trained network and what it needs to know of one language, as a model's folder."""

from __future__ import annotations

from xsrl_core import storage
from xsrl_core.corpus import formats
from xsrl_core.corpus.records import common_roles, short_role
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output
from xsrl_core.models.description import Description, Profile
from xsrl_core.senses.lexicon import Lexicon
from xsrl_jobs.stage import Attempt, Figures, Files, Parser, model_folder
from xsrl_jobs.stages import frames as frames_stage
from xsrl_jobs.stages.lexicon import FILE as LEXICON

VERSION = 1


def run(
    attempt: Attempt,
    language: str,
    network: Output | Files,
    lexicon: Output | None,
    frames: Output | None,
    roles: Files | list[str] | None,
    role_threshold: float,
    only_verbal: bool,
    parser: Parser | None,
) -> Figures:
    """`roles` limits the model to these labels, or to those that these files use often."""
    source = model_folder(network)
    description = Description.read(source)
    vocabulary = description.vocabulary
    if isinstance(roles, Files):
        roles = common_roles(formats.sentences(roles))
    if roles is not None:
        roles = sorted(set(map(short_role, roles)) & set(vocabulary.roles))
        if not roles:
            raise InputError(
                f"targets.{language}.roles leaves none of the model's roles: "
                f"{', '.join(sorted(vocabulary.roles))}."
            )
    words = Lexicon(**storage.read_json(lexicon.path(LEXICON))) if lexicon else Lexicon()
    rolesets = set(vocabulary.rolesets).union(*words.words.values())
    profile = Profile(
        language=language,
        roles=roles,
        role_threshold=role_threshold,
        only_verbal=only_verbal,
        parser=None if parser and storage.exists(parser) else parser,
        lexicon=words,
        frames={
            roleset: frame.model_copy(update={"verbs": [], "other_words": []})
            for roleset, frame in frames_stage.load(frames).items()
            if roleset in rolesets
        },
    )
    weights = description.weights_file
    storage.share(storage.join(source, weights), attempt.path("model", weights))
    description.model_copy(update={"profile": profile}).write(attempt.path("model"))
    return {"rows": len(words.words), "roles_limited_to": roles}
