"""`coverage`: which sections of a subject its fixtures protect."""
