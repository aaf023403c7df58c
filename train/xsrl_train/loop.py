"""The one training loop, for one worker or many."""

from __future__ import annotations

import hashlib
import sys
import time
from itertools import islice
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from xsrl_core import storage
from xsrl_core.corpus import formats
from xsrl_core.errors import InputError
from xsrl_core.models import folder
from xsrl_core.models.description import Profile
from xsrl_core.models.examples import Example
from xsrl_core.models.labeller import Labeller
from xsrl_core.models.loss import summed_loss
from xsrl_core.scoring.scorer import score
from xsrl_train import checkpoint, reader, start
from xsrl_train.job import RESULT, Job
from xsrl_train.team import Team

MAX_DEV_SENTENCES = 1000
WARM_UP = 0.03  # share of the steps over which the linear schedule rises


class Trainer:
    def __init__(self, job: Job, team: Team) -> None:
        self.job, self.team = job, team
        self.model = start.first_model(job).to(team.take_device())
        self.labeller = Labeller(self.model, Profile())
        self.parameters = checkpoint.trainable(self.model)
        team.copy_from_first({name: p.data for name, p in self.parameters.items()})
        self.optimizer = torch.optim.Adam(self._groups(), fused=True)
        self.progress = checkpoint.restore(job.checkpoint, self.model, self.optimizer)
        # Dev sets choose the best epoch, so with one epoch they have nothing to say.
        files = job.dev if job.training.epochs > 1 else []
        each = MAX_DEV_SENTENCES // max(len(files), 1) + 1
        self.dev = [s for file in files for s in islice(formats.sentences([file]), each)]
        self.saved_at = time.monotonic()

        # All gradients are views of one tensor, which ends with the loss: one message a step.
        sizes = [parameter.numel() for parameter in self.parameters.values()]
        self.message = torch.zeros(sum(sizes) + 1, device=self.model.device)
        self.gradients, self.loss = self.message[:-1], self.message[-1]
        for parameter, view in zip(
            self.parameters.values(), self.gradients.split(sizes), strict=True
        ):
            parameter.grad = view.view_as(parameter)

    def _groups(self) -> list[dict[str, Any]]:
        """What was pretrained learns more slowly than what is new."""
        settings = self.job.training
        pretrained = [p for name, p in self.parameters.items() if name.startswith("transformer.")]
        new = [p for name, p in self.parameters.items() if not name.startswith("transformer.")]
        groups = (new, settings.learning_rate), (pretrained, settings.encoder_learning_rate)
        return [{"params": members, "peak": peak} for members, peak in groups if members]

    def run(self) -> None:
        resumed_at = self.progress.step
        for epoch in range(len(self.progress.history), self.job.training.epochs):
            self._train_epoch(epoch)
            self._review_epoch(epoch)
            self._save_checkpoint()
        weights = torch.nn.utils.parameters_to_vector(self.parameters.values()).detach().cpu()
        digest = hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16]
        workers = self.team.gather({"steps": self.progress.step, "weights": digest})
        if any(worker != workers[0] for worker in workers):
            raise RuntimeError(f"the workers ended apart: {workers}")
        if self.team.rank == 0:
            self.model.load_state_dict(self.progress.best, strict=False)
            folder.save(self.labeller, storage.join(self.job.out, "model"))
            result = {"workers": workers, "resumed_at": resumed_at, "epochs": self.progress.history}
            storage.write_json(storage.join(self.job.out, RESULT), result)

    def _train_epoch(self, epoch: int) -> None:
        job, progress = self.job, self.progress
        done = progress.step - epoch * job.steps_per_epoch
        self.model.train()
        bar = tqdm(
            reader.epoch_batches(job.rows, _seed(job.seed, epoch), done),
            f"epoch {epoch + 1}/{job.training.epochs}",
            initial=done,
            total=job.steps_per_epoch,
            unit="step",
            leave=False,
            mininterval=1,
            disable=self.team.rank > 0 or not job.progress_bars,
        )
        for batch in bar:
            progress.epoch_loss += self._step(batch)
            progress.step += 1
            if time.monotonic() - self.saved_at > job.checkpoint_seconds:
                self._save_checkpoint()

    def _step(self, batch: list[Example]) -> float:
        """One update, by the gradient of the whole batch however many workers share it."""
        settings, step = self.job.training, self.progress.step
        # Seeded by position, so that a resumed run drops out what an unbroken one would.
        torch.manual_seed(_seed(self.job.seed, step, self.team.rank))
        self.message.zero_()
        if mine := reader.share(batch, self.team.rank, self.team.size):
            loss = summed_loss(self.model, mine) / sum(len(e.positions) or 1 for e in batch)
            loss.backward()
            self.loss.copy_(loss.detach())
        self.team.add_up(self.message)

        norm = self.gradients.dot(self.gradients).sqrt()
        if not norm.isfinite():
            raise InputError(f"training diverged at step {step}. Lower training.learning_rate.")
        self.gradients *= (settings.max_gradient_norm / norm).clamp(max=1)
        total = settings.epochs * self.job.steps_per_epoch
        linear = min((step + 1) / (WARM_UP * total), 1 - step / total)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * (linear if settings.schedule == "linear" else 1)
        self.optimizer.step()
        return self.loss.item()

    def _review_epoch(self, epoch: int) -> None:
        """Score the dev set, a part on each worker, and keep the weights if they are the best."""
        progress, team = self.progress, self.team
        entry: dict[str, Any] = {
            "epoch": epoch + 1,
            "loss": progress.epoch_loss / self.job.steps_per_epoch,
        }
        if self.dev:
            mine = self.dev[team.rank :: team.size]
            answers = list(zip(mine, self.labeller.label(mine, "predicates"), strict=True))
            scores = score((pair for part in team.gather(answers) for pair in part), resamples=0)
            entry |= {
                f"dev_{name}": scores[name]["labelled"]["f1"] for name in ("conll09", "arguments")
            }
        if all(entry.get("dev_conll09", 0) >= e.get("dev_conll09", 0) for e in progress.history):
            progress.best = {name: p.detach().cpu().clone() for name, p in self.parameters.items()}
        progress.history.append(entry)
        progress.epoch_loss = 0
        if team.rank == 0:
            figures = ", ".join(
                f"{k.replace('_', ' ')} {v:.2f}" for k, v in list(entry.items())[1:]
            )
            print(f"  epoch {epoch + 1}/{self.job.training.epochs}: {figures}", file=sys.stderr)

    def _save_checkpoint(self) -> None:
        if self.team.rank == 0:
            checkpoint.save(self.job.checkpoint, self.model, self.optimizer, self.progress)
        self.saved_at = time.monotonic()


def _seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])
