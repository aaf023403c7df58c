"""One module for each stage: a `run` function and a `VERSION` to raise when its results change."""
