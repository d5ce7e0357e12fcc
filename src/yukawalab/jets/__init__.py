"""Jet clustering."""
