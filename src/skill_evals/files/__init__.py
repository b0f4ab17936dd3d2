"""A folder or a commit as a tree of files, and those files as text, YAML or JSON with line numbers."""
