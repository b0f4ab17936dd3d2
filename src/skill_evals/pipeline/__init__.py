"""Plan what to run, run it, and ask the gate."""
