"""The ways to estimate the spin coefficients from measured pions."""
