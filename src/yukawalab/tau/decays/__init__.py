"""Tau decays: their hadronic currents, their generator, and finding them in a record."""
