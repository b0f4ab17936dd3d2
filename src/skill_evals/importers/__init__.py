"""Reads other tools' suites as fixtures."""
