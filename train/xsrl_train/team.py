"""The little that workers say to each other, through Horovod or through PyTorch itself."""

from __future__ import annotations

import os
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from xsrl_core.errors import InputError
from xsrl_core.models import devices

T = TypeVar("T")


class Team:
    """A team of one, which needs no Horovod."""

    rank = local_rank = 0
    size = local_size = 1

    def add_up(self, tensor: Tensor) -> None:
        """Replace each worker's tensor by the sum of all of them."""

    def copy_from_first(self, tensors: dict[str, Tensor]) -> None:
        """Give every worker the first one's values."""

    def gather(self, value: T) -> list[T]:
        """Every worker's value, by rank."""
        return [value]

    def leave(self) -> None:
        """Once all have finished."""

    def take_device(self, gpu: str | None) -> torch.device:
        """The `gpu` that Spark gave this worker, or its own of the machine's GPUs or cores."""
        if not gpu and not torch.cuda.is_available():
            if "OMP_NUM_THREADS" not in os.environ:
                torch.set_num_threads(max(torch.get_num_threads() // self.local_size, 1))
            return torch.device("cpu")
        if not gpu and self.local_size > (count := torch.cuda.device_count()):
            raise InputError(
                f"a machine has {self.local_size} workers and {count} GPUs, and each worker needs "
                "its own. Lower cluster.workers, or that host's slots."
            )
        device = torch.device(devices.of_gpu(gpu) if gpu else f"cuda:{self.local_rank}")
        torch.cuda.set_device(device)
        return device


class HorovodTeam(Team):
    def __init__(self) -> None:
        import horovod.torch as hvd

        hvd.init()
        self.hvd = hvd
        self.rank, self.size = hvd.rank(), hvd.size()
        self.local_rank, self.local_size = hvd.local_rank(), hvd.local_size()

    def _in_transit(self, tensor: Tensor) -> Tensor:
        """Without NCCL, tensors travel through main memory."""
        return tensor if self.hvd.nccl_built() else tensor.cpu()

    def add_up(self, tensor: Tensor) -> None:
        tensor.copy_(self.hvd.allreduce_(self._in_transit(tensor), name="sum", op=self.hvd.Sum))

    def copy_from_first(self, tensors: dict[str, Tensor]) -> None:
        for name, tensor in tensors.items():
            tensor.copy_(self.hvd.broadcast(self._in_transit(tensor), 0, name=name))

    def gather(self, value: T) -> list[T]:
        return self.hvd.allgather_object(value)


class TorchTeam(Team):
    def __init__(self) -> None:
        dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
        self.rank, self.size = dist.get_rank(), dist.get_world_size()
        self.local_rank = int(os.environ["LOCAL_RANK"])
        self.local_size = int(os.environ["LOCAL_WORLD_SIZE"])

    def add_up(self, tensor: Tensor) -> None:
        dist.all_reduce(tensor)

    def copy_from_first(self, tensors: dict[str, Tensor]) -> None:
        for tensor in tensors.values():
            dist.broadcast(tensor, 0)

    def gather(self, value: T) -> list[T]:
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def leave(self) -> None:
        dist.destroy_process_group()


def join() -> Team:
    """The team that `horovodrun`, `horovod.spark` or `torchrun` started this process in, if any."""
    if "HOROVOD_RANK" in os.environ:
        return HorovodTeam()
    return TorchTeam() if "TORCHELASTIC_RUN_ID" in os.environ else Team()
