"""What differs from the base."""
