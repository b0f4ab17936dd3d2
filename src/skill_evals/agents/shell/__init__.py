"""The shell of a fixture with mocked commands. It interprets a command line itself, and starts no process."""
