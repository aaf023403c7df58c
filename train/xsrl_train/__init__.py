"""Training from Parquet through Petastorm, on one worker or on many joined by Horovod."""
