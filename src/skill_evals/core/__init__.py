"""The types, errors and Protocols that every other package shares."""
