"""From each word's chances of each role to the roles that a predicate is given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from xsrl_core.corpus.records import is_core
from xsrl_core.models.description import Profile


class RoleDecoder:
    def __init__(self, roles: list[str], profile: Profile) -> None:
        self.roles, self.profile = roles, profile
        allowed = set(roles if profile.roles is None else profile.roles)
        self.allowed = torch.tensor([role in allowed for role in roles])
        self.core = [number for number, role in enumerate(roles) if is_core(role)]
        # English gives a relative clause's role X to the noun, and R-X to the pronoun.
        self.pronouns = [
            (roles.index(role), roles.index(role[2:]))
            for role in roles
            if role.startswith("R-") and role not in allowed and role[2:] in roles
        ]

    def __call__(
        self, scores: Tensor, lengths: Tensor, rolesets: Sequence[str | None]
    ) -> Iterator[tuple[int, int, str, float]]:
        """(predicate, word, role, chance), from scores of shape [predicates, time, 1 + roles]."""
        inside = torch.arange(scores.shape[1], device=scores.device) < lengths[:, None]
        chances = self._within_frames(scores, rolesets).softmax(-1)[..., 1:] * inside[..., None]
        for pronoun, noun in self.pronouns:  # where there is no R-X, the pronoun takes X itself
            chances[..., noun] *= 1 - chances[..., pronoun].amax(1, keepdim=True)
            chances[..., noun] += chances[..., pronoun]
        core = chances[..., self.core]
        chances[..., self.core] = core * (core == core.amax(1, keepdim=True))  # each only once

        confidences, roles = (chances * self.allowed.to(scores.device)).max(-1)
        chosen = confidences > self.profile.role_threshold
        found = chosen.nonzero().tolist(), roles[chosen].tolist(), confidences[chosen].tolist()
        for (predicate, word), role, confidence in zip(*found, strict=True):
            yield predicate, word, self.roles[role], round(confidence, 3)

    def _within_frames(self, scores: Tensor, rolesets: Sequence[str | None]) -> Tensor:
        """A roleset has only the numbered roles that its frame defines."""
        penalties = torch.zeros(len(rolesets), 1, scores.shape[2])
        undefined = [
            (predicate, number + 1)
            for predicate, roleset in enumerate(rolesets)
            if (frame := self.profile.frames.get(roleset or ""))
            for number in self.core
            if self.roles[number] not in frame.roles
        ]
        predicates, roles = torch.tensor(undefined, dtype=torch.long).view(-1, 2).T
        penalties[predicates, 0, roles] = -torch.inf
        return scores + penalties.to(scores.device)
