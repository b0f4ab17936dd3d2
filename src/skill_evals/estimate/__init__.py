"""`--dry-run`: what a run would call and cost."""
