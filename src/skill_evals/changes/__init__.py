"""What differs from the base: finding it, renames, loosened rules and workflow settings."""
