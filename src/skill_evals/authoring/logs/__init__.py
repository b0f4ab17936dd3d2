"""Reads a conversation that took place, with one reader for each format."""
