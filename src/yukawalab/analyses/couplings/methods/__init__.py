"""The ways to select the signal."""
