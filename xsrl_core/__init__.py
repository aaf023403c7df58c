"""Everything that xsrl knows about semantic roles, with no Spark, Horovod or Petastorm."""
