"""A result as a comment, a page, JUnit, JSON and terminal text."""
