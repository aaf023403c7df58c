"""The little that workers say to each other."""

from __future__ import annotations

import os
from typing import TypeVar

import torch
from torch import Tensor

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

    def take_device(self) -> torch.device:
        """This worker's GPU if the machine has any."""
        if not torch.cuda.is_available():
            return torch.device("cpu")
        torch.cuda.set_device(self.local_rank % torch.cuda.device_count())
        return torch.device("cuda")


class HorovodTeam(Team):
    """Tensors travel through main memory, since our Horovod is built for Gloo alone."""

    def __init__(self) -> None:
        import horovod.torch as hvd

        hvd.init()
        self.hvd = hvd
        self.rank, self.size = hvd.rank(), hvd.size()
        self.local_rank, self.local_size = hvd.local_rank(), hvd.local_size()
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(max(torch.get_num_threads() // self.local_size, 1))

    def add_up(self, tensor: Tensor) -> None:
        tensor.copy_(self.hvd.allreduce_(tensor.cpu(), name="sum", op=self.hvd.Sum))

    def copy_from_first(self, tensors: dict[str, Tensor]) -> None:
        for name, tensor in tensors.items():
            tensor.copy_(self.hvd.broadcast(tensor.cpu(), 0, name=name))

    def gather(self, value: T) -> list[T]:
        return self.hvd.allgather_object(value)


def join() -> Team:
    """The team that `horovodrun` started this process in, if it did."""
    return HorovodTeam() if "HOROVOD_RANK" in os.environ else Team()
