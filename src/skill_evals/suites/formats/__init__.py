"""Readers for the evals that other tools and authors keep. `table.py` has one row for each format."""
