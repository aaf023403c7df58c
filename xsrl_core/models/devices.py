"""Which device a model runs on."""

from __future__ import annotations

import os

import torch

from xsrl_core.errors import InputError


def best() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def of_gpu(address: str) -> str:
    """The device for a GPU that Spark assigned. PyTorch counts only those that it can see."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    number = str(visible.index(address)) if address in visible else address
    if not (number.isdigit() and int(number) < torch.cuda.device_count()):
        raise InputError(
            f"Spark gave a task GPU {address}, which PyTorch cannot see. Install PyTorch's CUDA "
            "build on the executors, or leave out spark.task.resource.gpu.amount."
        )
    return f"cuda:{number}"
