"""Real kills and damage, each followed by a rerun. benchmarks/faults.py has many more."""

import resource
import sys
from functools import partial

import outputs
import pytest
from faults import Fault, damage, endure, kill_driver, kill_worker

from xsrl_core import storage
from xsrl_core.errors import RunError


def test_kills_and_damage_change_no_table_and_no_weight(copied):
    copied.forget("filter-de", "align-de", "train-de")
    next(copied.folder.glob("stages/train-de/*/checkpoint.safetensors")).unlink()
    truncate = partial(damage, copied.folder, "align-de", "pairs", True)
    faults = {
        "align-de": Fault("driver", 3, kill_driver),
        "train-de": Fault("worker", 0.3, kill_worker, cue="epoch 2"),
        "filter-de": Fault("table", 0, truncate),
    }
    command = [sys.executable, "-m", "xsrl_jobs", *copied.command, "--set", "cluster.workers=2"]
    driver, table, worker = (r["ending"] for r in endure(command, copied.folder, faults))
    assert driver == "killed"
    assert "stages/align-de" in table and "cut short during the run" in table
    assert worker == "xsrl: a training worker died. Run the same command again to resume."
    assert not outputs.differences(copied.original, copied.folder)


def test_a_file_that_does_not_fit_is_named_and_the_old_one_stays(write, tmp_path):
    source, path = write("source", bytes(100_000)), write("a", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(RunError, match=r"/a: File too large\. Make room"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
        try:
            storage.copy(source, path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "source"]
    assert storage.read_bytes(path) == b"old"
