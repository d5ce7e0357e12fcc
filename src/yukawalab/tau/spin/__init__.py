"""Polarimeter vectors and spin weights."""
