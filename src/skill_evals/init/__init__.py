"""`init`: drafts suites, fixtures and the workflow."""
