"""Petastorm 0.12.1 on today's pyarrow and NumPy.

It calls interfaces that both have removed. They are supplied here inside Petastorm's own
modules, so that pyarrow and NumPy stay as they are for everyone else.
"""

from __future__ import annotations

import sys
import types
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


@dataclass
class _Piece:
    path: str
    open_file_func: Any
    row_group: int | None = None
    partition_keys: Any = None

    def get_metadata(self) -> pq.FileMetaData:
        with self.open_file_func(self.path) as file:
            return pq.read_metadata(file)

    def read(self, columns: Iterable[str], partitions: None) -> pa.Table:
        with self.open_file_func(self.path) as file:
            return pq.ParquetFile(file).read_row_group(self.row_group, columns, use_threads=False)


class _Dataset:
    metadata = common_metadata = partitions = None

    def __init__(self, paths: list[str], filesystem: Any, **_: Any) -> None:
        self.fs, self.paths = filesystem, paths
        self.pieces = [_Piece(path, filesystem.open) for path in paths]


def _module(name: str, **members: Any) -> types.ModuleType:
    module = types.ModuleType(name)
    vars(module).update(members)
    return module


_REMOVED = {
    "pyarrow.filesystem": _module("pyarrow.filesystem", LocalFileSystem=None),
    "pyarrow.hdfs": _module("pyarrow.hdfs", HadoopFileSystem=object),
}
sys.modules.update(_REMOVED)
try:
    from petastorm import arrow_reader_worker, make_batch_reader, reader, unischema
    from petastorm.etl import dataset_metadata
finally:
    for _name in _REMOVED:
        del sys.modules[_name]

reader.pq = dataset_metadata.pq = arrow_reader_worker.pq = _module(
    "pq", ParquetDataset=_Dataset, ParquetDatasetPiece=_Piece
)
unischema.np = arrow_reader_worker.np = _module(
    "np", **vars(np), unicode_=np.str_, string_=np.bytes_
)
# Petastorm would parse our paths as URLs, and cut them at a "#" or "?".
reader.get_filesystem_and_path_or_paths = dataset_metadata.get_filesystem_and_path_or_paths = (
    lambda paths, *_, filesystem, **__: (filesystem, paths)
)

__all__ = ["make_batch_reader"]
