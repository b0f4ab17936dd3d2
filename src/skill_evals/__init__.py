"""Test Agent Skills on every pull request, as unit tests test code."""

__version__ = "1.2.0"
