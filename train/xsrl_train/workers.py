"""Starting training workers on this machine."""

from __future__ import annotations

import importlib.util
import io
import re
import subprocess
import sys

from xsrl_core.errors import InputError

_RANK_PREFIX = re.compile(r"\[\d+\]<std(?:out|err)>:")


def check(workers: int) -> None:
    """Refuse at once what would otherwise fail only when training starts."""
    if not importlib.util.find_spec("petastorm"):
        raise InputError('training needs Petastorm. In xsrl\'s folder: pip install ".[all]"')
    if workers > 1 and not importlib.util.find_spec("horovod"):
        raise InputError(
            f"{workers} workers need Horovod. Run `xsrl install-horovod`, "
            "or train on one with --set cluster.workers=1."
        )


def train(job_path: str, workers: int) -> None:
    """Run a job to its end in processes of its own, passing their progress on."""
    command = [sys.executable, "-m", "xsrl_train", job_path]
    if workers > 1:
        horovodrun = [sys.executable, "-m", "horovod.runner.launch", "--gloo"]
        hosts = ["-np", str(workers), "-H", f"localhost:{workers}", "--start-timeout", "300"]
        command = [*horovodrun, *hosts, "--cycle-time-ms", "1", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout is not None
        try:
            for line in io.TextIOWrapper(process.stdout, errors="replace", newline=""):
                line = _RANK_PREFIX.sub("", line)
                if line.startswith("InputError: "):
                    raise InputError(line.removeprefix("InputError: ").strip())
                print(line, end="", file=sys.stderr, flush=True)
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        raise ChildProcessError(
            f"training stopped with status {process.returncode}. "
            "Run the same command again to resume from the last checkpoint."
        )
