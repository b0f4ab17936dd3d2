"""The use cases: check, run, merge and coverage. It wires the lower packages together, and prints nothing."""
