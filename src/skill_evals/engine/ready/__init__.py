"""What a suite needs before it can run, found before any call."""
