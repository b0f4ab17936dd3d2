"""Runs trials on arms, for any feature. It prints nothing."""
