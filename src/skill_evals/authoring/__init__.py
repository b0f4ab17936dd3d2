"""Help for the author of a suite: lint, drafting, compare and history."""
