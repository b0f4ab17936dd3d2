"""A fixture's mocks for processes: shims on the PATH, and MCP servers. Both ask this process for their answers."""
