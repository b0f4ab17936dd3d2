"""The statistics. Evidence goes in, and the next trials or a verdict come out, with no I/O."""
