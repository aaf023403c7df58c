"""A model's folder: JSON and safetensors that label text by themselves, and hold no code."""

from __future__ import annotations

import hashlib

import safetensors.torch
import torch
from pydantic import ValidationError

from xsrl_core import storage
from xsrl_core.errors import InputError
from xsrl_core.models.cmodel import CModel
from xsrl_core.models.vocabulary import Vocabulary
from xsrl_core.settings import Network

FORMAT = 1
DESCRIPTION = "model.json"


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def save(model: CModel, language: str, folder: str) -> None:
    weights = safetensors.torch.save({k: v.cpu().clone() for k, v in model.state_dict().items()})
    digest = _digest(weights)
    # Named by content, so that writing the description swaps one whole model for another.
    storage.write_bytes(storage.join(folder, f"{digest}.safetensors"), weights)
    description = {
        "format": FORMAT,
        "architecture": "cmodel",
        "language": language,
        "weights": digest,
        "network": model.settings.model_dump(),
        "vocabulary": model.vocabulary.model_dump(),
    }
    storage.write_json(storage.join(folder, DESCRIPTION), description)


def load(folder: str) -> tuple[CModel, str]:
    """The model, on the best device, and its language."""
    path = storage.join(folder, DESCRIPTION)
    if not storage.exists(path):
        raise InputError(f"{folder}: no {DESCRIPTION}. Give a model's folder, as DIR/models/LANG.")
    description = storage.read_json(path)
    try:
        storage.check_format(path, description["format"], FORMAT)
        weights_path = storage.join(folder, f"{description['weights']}.safetensors")
        weights = storage.read_bytes(weights_path)
        if _digest(weights) != description["weights"]:
            raise InputError(f"{weights_path}: cut short or altered. Copy the model again.")
        tensors = safetensors.torch.load(weights)
        model = CModel(
            Network.model_validate(description["network"]),
            Vocabulary.model_validate(description["vocabulary"]),
            tensors["vectors"].shape[1],
        )
        model.load_state_dict(tensors)
        language = description["language"]
    except (KeyError, TypeError, RuntimeError, ValidationError) as error:
        raise InputError(f"{path}: does not describe its weights ({error!r}).") from None
    return model.to(best_device()), language


def _digest(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()[:16]
