"""One chat turn with a model: a module per wire format over one HTTP layer."""
