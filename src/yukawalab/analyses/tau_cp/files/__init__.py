"""The user's files as tau pairs."""
