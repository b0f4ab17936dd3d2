"""Asks a model for drafts, and reads what it gives. `init` and `improve` share this."""
