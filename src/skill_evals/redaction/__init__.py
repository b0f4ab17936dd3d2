"""Keeps keys and other secrets out of everything that is shown or stored."""
