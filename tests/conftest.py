import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

from xsrl_jobs.cli import main

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# On tables this small, the JVM's optimising compiler would take half of its CPU time.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared_data") and not DATA.is_dir():
        pytest.skip("the public data in ../shared/data is absent")


@pytest.fixture
def data():
    return DATA


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture
def xsrl(capfd):
    """Runs a command, checks its status, and returns its output, or its message if it fails."""

    def xsrl(*arguments, status=0):
        capfd.readouterr()
        found = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert found == status, err
        return err if status else out

    return xsrl


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's run folder, made once: real Spark, Petastorm and two Horovod workers."""
    folder = tmp_path_factory.mktemp("runs") / "a demo [1] #x"  # a name that tempts globs and URLs
    assert main(["demo", str(folder), "--set", "cluster.workers=2"]) == 0
    return folder


@pytest.fixture(scope="session")
def demo_summary(demo):
    return json.loads((demo / "summary.json").read_text())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two processes share the tests. Those that need the demo stay together, so it runs once."""
    for item in items:
        group = "demo" if "demo" in item.fixturenames else item.module.__name__
        item.add_marker(pytest.mark.xdist_group(group))
