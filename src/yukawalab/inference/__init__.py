"""Yields, metrics and fits."""
