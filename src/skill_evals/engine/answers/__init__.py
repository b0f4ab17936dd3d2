"""Where the answer of a trial comes from."""
