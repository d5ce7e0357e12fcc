"""The couplings to b, c and s quarks, from e+e- → ννH(→ jj)."""
