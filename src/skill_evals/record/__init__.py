"""`run` and `history`: the reports that a team commits."""
