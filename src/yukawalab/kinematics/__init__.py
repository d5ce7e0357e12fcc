"""Lorentz algebra for compiled loops."""
