"""One training worker: `python -m xsrl_train JOB.json`, alone or under `horovodrun`."""

from __future__ import annotations

import sys

import torch

from xsrl_core import storage
from xsrl_core.errors import InputError
from xsrl_train import team
from xsrl_train.job import Job
from xsrl_train.loop import Trainer


def main() -> None:
    # Adam's moments for rare words decay into denormal numbers, which a CPU handles very slowly.
    torch.set_flush_denormal(True)
    try:
        if len(sys.argv) != 2:
            raise InputError("give one argument: the job.json of a train stage.")
        Trainer(Job.model_validate(storage.read_json(sys.argv[1])), team.join()).run()
    except InputError as error:
        print(f"InputError: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
