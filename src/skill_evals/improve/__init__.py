"""`improve`: offers an edit of a skill only when it is shown to help."""
