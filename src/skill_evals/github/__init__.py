"""The event, the base commit, the runner's protocol and the comment."""
