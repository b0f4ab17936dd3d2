"""The settings: one table that says what each is, where it may be set and what it affects."""
