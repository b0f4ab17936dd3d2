"""Which checks each section of a skill holds up: trials in, the next removals or the findings out."""
