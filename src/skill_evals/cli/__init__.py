"""A module per command, their wiring and the one error handler."""
