"""`check`: the gate on a change, and what it reports."""
