"""What `--dry-run` says a run would call and cost."""
