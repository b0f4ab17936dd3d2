"""Finds where a repository's skills and files of evals lie, and which skill each of those files tests."""
