"""Reads conversations from the logs of agent programs, and from pasted text."""
