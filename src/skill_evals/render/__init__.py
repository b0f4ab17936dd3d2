"""The escaping, wording and layout that several features use."""
