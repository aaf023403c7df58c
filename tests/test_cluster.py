"""spark-submit on a real standalone master, whose two workers have a bare Python."""

import json
import subprocess

import clusters
import outputs
import pytest
from faults import Fault, endure, kill_executor

from xsrl_core.errors import InputError
from xsrl_core.models import devices


@pytest.fixture(scope="module")
def submit(tmp_path_factory):
    with clusters.standalone(tmp_path_factory.mktemp("cluster")) as command:
        yield command


def test_a_packed_run_survives_an_executor_and_equals_local_mode(submit, copied, xsrl, tmp_path):
    xsrl("pack", "-o", archive := tmp_path / "xsrl.tar.gz")
    copied.forget("ingest-de", "filter-de", "train-de")
    next(copied.folder.glob("stages/train-de/*/checkpoint.safetensors")).unlink()
    settings = "workers=2", "launcher=spark", "interfaces=lo", "spark.spark.master=overruled"
    options = [part for setting in settings for part in ("--set", f"cluster.{setting}")]
    command = [*submit, *clusters.packed(archive), clusters.SUBMIT, *copied.command, *options]
    faults = {"filter-de": Fault("executor", 0, kill_executor)}
    [result] = endure(command, copied.folder, faults, env=clusters.environment())
    archive.unlink()
    assert result["ending"] == "recovered"
    assert not outputs.differences(copied.original, copied.folder)
    stages = json.loads((copied.folder / "summary.json").read_text())["stages"]
    assert (len(stages["train-de"]["workers"]), stages["train-de"]["resumed_at"]) == (2, 0)


def test_executors_without_xsrl_get_a_message(submit, copied):
    copied.forget("filter-de")
    command = [*submit, clusters.SUBMIT, *copied.command]
    run = subprocess.run(command, env=clusters.environment(), capture_output=True, text=True)
    assert run.returncode == 2 and "the archive that `xsrl pack` writes" in run.stdout + run.stderr


def test_a_tasks_gpu_is_counted_among_the_visible_ones(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    assert devices.of_gpu("1") == "cuda:1"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,3")
    assert devices.of_gpu("5") == "cuda:0"
    with pytest.raises(InputError, match="GPU 7, which PyTorch cannot see"):
        devices.of_gpu("7")
