"""e+e- → ννH(→ jj): the b, c and s couplings."""
