"""Skills, fixtures and settings as frozen dataclasses, from a folder or a commit alike."""
