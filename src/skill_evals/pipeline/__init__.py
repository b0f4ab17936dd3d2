"""The use cases: check, record and merge. It wires the lower packages together, and prints nothing."""
