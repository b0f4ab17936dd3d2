"""The event, the runner's protocol, the REST client and the comment."""
