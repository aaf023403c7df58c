"""The demo through spark-submit on a standalone cluster whose Python has no xsrl.

python benchmarks/clusters.py --out runs/clusters [SPARK_HOME...]

Each SPARK_HOME is one Spark to try: `pip install --target DIR pyspark==3.5.10` makes DIR/pyspark.
"""

from __future__ import annotations

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import outputs
import pyspark

from xsrl_jobs import packing
from xsrl_jobs.demo import sample

ROOT = Path(__file__).resolve().parents[1]
SUBMIT = ROOT / "jobs/submit.py"
OWN_SPARK = Path(pyspark.__file__).parent


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def environment(home: Path = OWN_SPARK) -> dict[str, str]:
    """That of a machine with Spark and a bare Python."""
    [library] = home.glob("jars/scala-library-*.jar")
    bare_python = Path(sys.base_prefix, "bin")
    return {n: v for n, v in os.environ.items() if not n.startswith(("PYSPARK", "PYTHON"))} | {
        "PATH": f"{bare_python}:{os.environ['PATH'].replace(sys.prefix, '/nowhere')}",
        "SPARK_HOME": str(home),
        "SPARK_SCALA_VERSION": library.stem.rpartition("-")[2].rpartition(".")[0],
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_DAEMON_MEMORY": "512m",
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }


@contextmanager
def standalone(work: Path, home: Path = OWN_SPARK) -> Iterator[list[str]]:
    """A master and two workers on loopback. Yields the spark-submit command for them."""
    port = free_port()
    master = f"spark://127.0.0.1:{port}"
    work.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        log = stack.enter_context((work / "daemons.log").open("w"))

        def start(name: str, *arguments: str) -> None:
            program = [home / "bin/spark-class", f"org.apache.spark.deploy.{name}"]
            command = [*program, "--host", "127.0.0.1", "--webui-port", "0", *arguments]
            daemon = subprocess.Popen(command, env=environment(home), stdout=log, stderr=log)
            stack.callback(stack.enter_context(daemon).terminate)

        start("master.Master", "--port", str(port))
        for name in "ab":
            start("worker.Worker", "-c", "1", "-m", "2g", "-d", str(work / name), master)
        yield [
            *(str(home / "bin/spark-submit"), "--master", master),
            *("--executor-cores", "1", "--executor-memory", "1g", "--driver-memory", "1g"),
            *("--conf", f"spark.pyspark.driver.python={sys.executable}"),
            *("--conf", "spark.ui.enabled=false"),
        ]


def packed(archive: Path) -> list[str]:
    profile = ROOT / "conf/cluster/standalone.conf"
    return ["--properties-file", str(profile), "--archives", f"{archive}#xsrl"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("homes", nargs="*", type=Path, metavar="SPARK_HOME", default=[OWN_SPARK])
    options = parser.parse_args()
    out = options.out.resolve()
    run = ["run", sample.write(str(out / "sample")), "--set", "cluster.workers=2", "--out"]
    os.environ["OMP_NUM_THREADS"] = "1"  # the number of threads changes the last bits of a sum
    subprocess.run([sys.executable, "-m", "xsrl_jobs", *run, out / "local"], check=True)
    packing.write(str(archive := out / "xsrl.tar.gz"))

    for home in map(Path.resolve, options.homes):
        [core] = home.glob("jars/spark-core_*.jar")
        version, started = core.stem.rpartition("-")[2], time.monotonic()
        with standalone(out / f"cluster-{version}", home) as submit:
            command = [*submit, *packed(archive), SUBMIT, *run]
            in_spark = "--set", "cluster.launcher=spark", "--set", "cluster.interfaces=lo"
            subprocess.run([*command, out / version, *in_spark], env=environment(home), check=True)
        result = {
            "spark": version,
            "seconds": round(time.monotonic() - started),
            "compared": len(outputs.contents(out / version)),
            "differ": outputs.differences(out / "local", out / version),
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
