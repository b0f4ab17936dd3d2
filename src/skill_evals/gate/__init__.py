"""Regressions and delta as pure functions: evidence in, trials to run or a verdict out."""
