"""The Spark stages, the pipeline that orders them, and the command line."""
