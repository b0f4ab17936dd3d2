"""The method of `coverage`. Results go in, and the next removals or the findings come out, with no I/O."""
