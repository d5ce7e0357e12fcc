"""Samples of events: their roles, normalisation and folds, and the checks on a user's files."""
