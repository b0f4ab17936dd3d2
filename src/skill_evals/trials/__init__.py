"""Runs one trial of a fixture on an arm. It knows where answers come from, and nothing of the gate."""
