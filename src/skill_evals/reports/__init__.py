"""A result laid out as Markdown, JUnit, HTML or terminal text."""
