"""The Spark session, started only when a stage first needs it."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from xsrl_core.errors import InputError
from xsrl_core.settings import Cluster
from xsrl_jobs import tables

SENTENCES_PER_TASK = 100_000
_LOG_SETTINGS = Path(__file__).with_name("log4j2.properties")
# A row may be a whole article, so batches are bounded in bytes, or kept short.
_EVERYWHERE: dict[str, Any] = {
    "spark.sql.execution.arrow.maxBytesPerBatch": 8 << 20,
    "spark.sql.parquet.columnarReaderBatchSize": 1024,
}
_LOCAL_MODE = {
    "spark.master": "local[*]",
    "spark.driver.memory": "2g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": f"-Dlog4j2.configurationFile={_LOG_SETTINGS.as_uri()}",
    "spark.ui.enabled": "false",
}


class Spark:
    def __init__(self, settings: Cluster) -> None:
        self.settings = settings

    @cached_property
    def session(self) -> SparkSession:
        if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
            raise InputError(
                "Spark needs Java 17 or 21. Install it: `sudo apt-get install default-jre-headless`"
                " (macOS: `brew install openjdk@17`)."
            )
        options = _EVERYWHERE | {"spark.ui.showConsoleProgress": sys.stderr.isatty()}
        options |= self.settings.spark
        if "PYSPARK_GATEWAY_PORT" in os.environ:  # under spark-submit, whose settings win
            SparkContext._ensure_initialized()
            options |= dict(SparkConf().getAll())
        else:
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            options = _LOCAL_MODE | options
        session = SparkSession.builder.appName("xsrl").config(map=options).getOrCreate()
        if "spark.sql.shuffle.partitions" not in options:
            partitions = self.settings.partitions or 2 * session.sparkContext.defaultParallelism
            session.conf.set("spark.sql.shuffle.partitions", partitions)
        return session

    def release(self) -> None:
        """Give local mode's memory back to the machine. The next use starts a new session."""
        if "session" in vars(self) and str(self.session.sparkContext.master).startswith("local"):
            jvm: Any = self.session._jvm
            self.session.stop()  # ends the Python workers, with the models that they hold
            jvm.System.gc()  # shrinks the heap
            del self.session

    @property
    def partitions(self) -> int:
        return int(self.session.conf.get("spark.sql.shuffle.partitions") or 1)

    def partitions_for(self, sentences: int) -> int:
        """As many as keep each task small, however large the input."""
        return self.partitions * tables.parts(sentences, SENTENCES_PER_TASK * self.partitions)


@contextmanager
def input_errors() -> Iterator[None]:
    """Bad input that an executor met is raised as itself, not as a Java stack trace."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if match := re.search(r"xsrl_core\.errors\.InputError: (.*)", str(error)):
            raise InputError(match[1]) from None
        raise
