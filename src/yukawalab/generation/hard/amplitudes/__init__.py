"""Helicity amplitudes: a recursion over currents writes a program, and one compiled loop runs it."""
