"""A recipe as an Airflow DAG, or as a line of a crontab."""

from __future__ import annotations

import os
import re
import shlex
import sys
from importlib import resources
from pprint import pformat
from string import Template

from xsrl_core import storage
from xsrl_core.errors import InputError
from xsrl_jobs.stage import Stage

_WHEN = re.compile(r"@(hourly|daily|weekly|monthly|yearly)|[\w*/,-]+( [\w*/,-]+){4}")
_AT_ONCE_ON_A_CLUSTER = 4  # locally, one stage takes all the cores


def command(recipe: str, out: str, submit: str | None) -> str:
    """The shell command that runs the whole recipe. `submit` is shell text of the user's own."""
    program = submit or shlex.join([sys.executable, "-m", "xsrl_jobs"])
    arguments = ["run", storage.absolute(recipe), "--out", storage.absolute(out)]
    return f"cd {shlex.quote(os.getcwd())} && {program} {shlex.join(arguments)}"


def cron(whole_run: str, when: str) -> str:
    if re.search(r"[\r\n]|\\%", whole_run):
        raise InputError("a crontab cannot hold a line break or a \\% in a path. Rename the path.")
    return f"{_checked(when)} " + whole_run.replace("%", r"\%")  # to cron, % ends the line


def airflow(whole_run: str, when: str, name: str, stages: list[Stage], is_local: bool) -> str:
    template = resources.files("xsrl_jobs").joinpath("airflow_dag.template").read_text("utf-8")
    values = {
        "command": whole_run,
        "needs": {stage.name: [need.name for need in stage.needs] for stage in stages},
        "name": re.sub(r"[^\w.-]", "_", f"xsrl-{name}", flags=re.ASCII),
        "when": _checked(when),
        "at_once": 1 if is_local else _AT_ONCE_ON_A_CLUSTER,
    }
    literals = {key: pformat(value, width=100, sort_dicts=False) for key, value in values.items()}
    return Template(template).substitute(literals)


def _checked(when: str) -> str:
    if not _WHEN.fullmatch(when):
        raise InputError(f'--when {when!r}: give five cron fields, as "0 3 5 * *", or @monthly.')
    return when
