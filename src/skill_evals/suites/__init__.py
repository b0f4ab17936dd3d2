"""Skills and their fixtures as frozen dataclasses, from a folder or a commit alike."""
