"""Gluon fusion in proton collisions."""
