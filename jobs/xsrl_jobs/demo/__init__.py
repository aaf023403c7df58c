"""The sample and the recipe that `xsrl demo` runs."""
