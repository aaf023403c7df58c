"""What a training run is given. It travels to the workers as a JSON file."""

from __future__ import annotations

from xsrl_core.settings import Network, Settings, Training

RESULT = "training.json"


class Job(Settings):
    language: str
    rows: list[str]  # Parquet files with one row group for each step
    steps_per_epoch: int
    vocabulary: str
    vectors: str
    dev: list[str]  # proposition files that choose the best epoch
    network: Network
    training: Training
    seed: int
    out: str  # receives the folder `model`, and RESULT
    checkpoint: str
    checkpoint_seconds: float = 120
    progress_bars: bool = False
