"""A prompt, skills and a workspace in, a transcript out: the built-in loop and the agent CLIs."""
