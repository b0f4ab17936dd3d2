"""`lint`: everything that can be found wrong without a model."""
