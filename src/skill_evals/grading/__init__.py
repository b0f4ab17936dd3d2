"""Assertions: a transcript in, a verdict out."""
