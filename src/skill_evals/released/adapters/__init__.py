"""The released shapes of what was reshaped. Each translates its arguments and calls today's code."""
