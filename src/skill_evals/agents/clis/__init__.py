"""The makers' own agent programs, and any other, driven headless."""
