"""What outlives a run: reports, fingerprints and the cache."""
