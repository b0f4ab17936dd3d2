"""Names the hunks of a change that broke a check."""
